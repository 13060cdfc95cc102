// The Fastify peer's reads: Belfry's tables behind Memcached, which holds ready-made JSON.
'use strict';

const crypto = require('node:crypto');
const mysql = require('mysql2/promise');
const { Memcached } = require('./memcached');

const PAGE = 20;

const db = mysql.createPool({
  socketPath: process.argv[2],
  user: 'belfry',
  database: 'belfry',
  connectionLimit: 32,
  multipleStatements: true,
});
const cache = new Memcached(process.argv[3]);

db.on('connection', (connection) => {
  connection.query('SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED');
});

function time(microseconds) {
  return microseconds === 0 ? null : new Date(microseconds / 1000).toISOString();
}

// One multi-get, then one query for all the misses. `load` resolves to a Map by id.
async function cached(prefix, ids, load) {
  const values = await cache.get(ids.map((id) => prefix + id));
  const missed = ids.filter((id, i) => values[i] === undefined);

  if (missed.length > 0) {
    const loaded = await load(missed);

    ids.forEach((id, i) => {
      if (values[i] === undefined) {
        values[i] = loaded.get(id) || '';
        cache.set(prefix + id, values[i]);
      }
    });
  }
  return values;
}

// An item is cached whole, behind its author's id and cut off before the viewer's two flags.
function itemRecord(row) {
  const json = JSON.stringify({
    id: String(row.id),
    title: row.title,
    body: row.body,
    url: row.url,
    group: null,
    visibility: 'public',
    state: 'published',
    live: row.live === 1,
    custom: row.custom && JSON.parse(row.custom),
    publish_at: time(row.publish_at),
    published_at: time(row.published_at),
    created_at: time(row.created_at),
    edited_at: time(row.edited_at),
    like_count: row.like_count,
    comment_count: row.comment_count,
    play_count: row.play_count,
    media: null,
    cover: null,
    author: {
      id: String(row.author_id), handle: row.handle, name: row.name, avatar_url: row.avatar_url,
    },
  });

  return row.author_id + Buffer.from(json.slice(0, -2)).toString('latin1');
}

async function loadItems(ids) {
  const [rows] = await db.query(
    `SELECT i.id, author_id, title, body, url, live, i.custom, publish_at, published_at,
            i.created_at, edited_at, like_count, comment_count, play_count, handle, name, avatar_url
     FROM items i JOIN users u ON u.id = author_id WHERE i.id IN (?)`, [ids.map(Number)]);

  return new Map(rows.map((row) => [String(row.id), itemRecord(row)]));
}

// A timeline is its newest entries at a fixed width, so that they compare as strings.
const WIDTH = 33;

function entry(row) {
  return String(row.published_at).padStart(17, '0') + String(row.item_id).padStart(16, '0');
}

async function loadTimelines(ids) {
  const [rows] = await db.query(ids.map((id) => `(SELECT source, published_at, item_id FROM postings
    WHERE source = ${Number(id)} ORDER BY published_at DESC, item_id DESC LIMIT ${PAGE})`)
    .join(' UNION ALL '));
  const timelines = new Map();

  for (const row of rows) {
    timelines.set(String(row.source), (timelines.get(String(row.source)) || '') + entry(row));
  }
  return timelines;
}

function relation(table) {
  return async ([user]) => {
    const [rows] = await db.execute(`SELECT target FROM ${table} WHERE actor = ?`, [Number(user)]);

    return new Map([[user, rows.map((row) => row.target).join(',')]]);
  };
}

const loadFollowing = relation('follows');
const loadLiked = relation('likes');

// The id of the user whose session this is, or ''.
async function authenticate(header) {
  const hash = crypto.hash('sha256', header.slice('Bearer '.length));
  const [user] = await cached('s', [hash], async () => {
    const [rows] = await db.execute(
      'SELECT user_id FROM peer_sessions WHERE token_hash = UNHEX(?)', [hash]);

    return new Map(rows.map((row) => [hash, String(row.user_id)]));
  });

  return user;
}

async function viewerOf(user) {
  const [[following], [liked]] = await Promise.all([
    cached('f', [user], loadFollowing), cached('l', [user], loadLiked)]);

  return { user, following: following === '' ? [] : following.split(','), liked: liked.split(',') };
}

// The items as the viewer, who may be null, sees them.
async function render(ids, viewer) {
  const records = await cached('i', ids, loadItems);
  const rows = [];

  records.forEach((record, i) => {
    const start = record.indexOf('{');
    const following = viewer !== null && viewer.following.includes(record.slice(0, start));
    const liked = viewer !== null && viewer.liked.includes(ids[i]);

    if (start > 0) {
      rows.push(`${record.slice(start)},"following":${following}},"liked":${liked}}`);
    }
  });
  return rows;
}

// Keeps the newest page while merging, and leaves each timeline at its first entry that is too old.
function merge(timelines) {
  const newest = [];

  for (const timeline of timelines) {
    for (let at = 0; at < timeline.length; at += WIDTH) {
      const next = timeline.slice(at, at + WIDTH);
      let place = newest.length;

      while (place > 0 && newest[place - 1] < next) {
        place--;
      }
      if (place === PAGE) {
        break;
      }
      newest.splice(place, 0, next);
      newest.length = Math.min(newest.length, PAGE);
    }
  }
  return newest;
}

async function page(sources, viewer) {
  const newest = merge(await cached('t', sources, loadTimelines));
  const rows = await render(newest.map((each) => String(Number(each.slice(17)))), viewer);
  const next = newest.length === PAGE ? `"${newest[PAGE - 1]}"` : 'null';

  return `{"data":[${rows.join(',')}],"next":${next},"newer":"${newest[0] || ''}"}`;
}

module.exports = { db, cache, time, authenticate, viewerOf, render, page };
