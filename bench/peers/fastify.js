// A Fastify + mysql2 + Memcached server that this project wrote, to be as fast as such a server gets.
// It has no access log, privacy rules, rate limits, events or defence against stale reads.
//
// usage: node fastify.js MYSQL_SOCKET MEMCACHED_SOCKET LISTEN_SOCKET
'use strict';

const crypto = require('node:crypto');
const app = require('fastify')({ keepAliveTimeout: 600000 });
const { db, cache, time, authenticate, viewerOf, render, page } = require('./store');

const DEADLOCK = 1213;

app.removeContentTypeParser('application/json');
app.addContentTypeParser('application/json', { parseAs: 'string' },
  (request, body, done) => done(null, body === '' ? undefined : JSON.parse(body)));

function send(reply, json) {
  return reply.type('application/json').send(Buffer.from(json, 'latin1'));
}

async function signedIn(request) {
  const user = await authenticate(request.headers.authorization || '');

  if (user === '') {
    throw Object.assign(new Error('the session is not valid'), { statusCode: 401 });
  }
  return user;
}

function newId() {
  return crypto.randomInt(2 ** 47) * 64 + crypto.randomInt(64);
}

// A whole transaction in one round trip, and then the cache keys that it outdates.
async function commit(statements, values, keys) {
  for (;;) {
    try {
      await db.query(`BEGIN; ${statements}; COMMIT`, values);
      return Promise.all(keys.map((key) => cache.delete(key)));
    } catch (error) {
      if (error.errno !== DEADLOCK) {
        throw error;
      }
    }
  }
}

app.get('/v1/items/:id', async (request, reply) => {
  const [row] = await render([request.params.id], null);

  return row === undefined ? reply.code(404).send() : send(reply, row);
});

app.get('/v1/users/:id/items', async (request, reply) => (
  send(reply, await page([request.params.id], null))));

app.get('/v1/feed', async (request, reply) => {
  const viewer = await viewerOf(await signedIn(request));

  return send(reply, await page(viewer.following, viewer));
});

app.post('/v1/items', async (request, reply) => {
  const user = Number(await signedIn(request));
  const { title, body } = request.body;
  const [id, now] = [newId(), Date.now() * 1000];

  await commit(
    `UPDATE users SET item_count = item_count + 1, last_item_at = ? WHERE id = ?;
     INSERT INTO items (id, author_id, title, title_key, body, state, published_at, created_at)
       VALUES (?);
     INSERT INTO postings VALUES ?`,
    [now, user, [id, user, title, title.toLowerCase(), body, 3, now, now],
      [[user, now, id], [1 + (id % 8), now, id]]],
    [`t${user}`]);
  return send(reply.code(201), (await render([String(id)], null))[0]);
});

app.put('/v1/items/:id/like', async (request, reply) => {
  const [user, item] = [Number(await signedIn(request)), Number(request.params.id)];

  await commit(
    `INSERT IGNORE INTO likes VALUES (?); SET @added = ROW_COUNT();
     UPDATE items SET like_count = like_count + @added WHERE id = ?`,
    [[user, item, Date.now() * 1000], item], [`i${item}`, `l${user}`]);
  return reply.code(204).send();
});

app.put('/v1/users/:id/follow', async (request, reply) => {
  const [user, other] = [Number(await signedIn(request)), Number(request.params.id)];

  await commit(
    `INSERT IGNORE INTO follows VALUES (?); SET @added = ROW_COUNT();
     UPDATE users SET following_count = following_count + @added * (id = ?),
                      follower_count = follower_count + @added * (id = ?) WHERE id IN (?)`,
    [[user, other, Date.now() * 1000], user, other, [user, other]], [`f${user}`]);
  return reply.code(204).send();
});

app.post('/v1/items/:id/comments', async (request, reply) => {
  const [user, item] = [Number(await signedIn(request)), Number(request.params.id)];
  const [id, now] = [newId(), Date.now() * 1000];
  const { body } = request.body;

  await commit(
    `INSERT INTO comments (id, item_id, thread_id, author_id, body, created_at) VALUES (?);
     UPDATE items SET comment_count = comment_count + 1 WHERE id = ?`,
    [[id, item, item, user, body, now], item], [`i${item}`]);
  return reply.code(201).send({
    id: String(id), item: String(item), body, created_at: time(now), author: { id: String(user) },
  });
});

// Another device that holds the token loses it.
app.put('/v1/devices/:id', async (request) => {
  const user = Number(await signedIn(request));
  const { provider, token, platform } = request.body;
  const key = crypto.hash('sha256', token, 'buffer').subarray(0, 16);
  const now = Date.now() * 1000;

  await commit(
    `UPDATE devices SET token_key = NULL, token_state = 2 WHERE token_key = ?;
     INSERT IGNORE INTO devices (owner, device_id, user_id, push_enabled, provider, token,
                                 token_key, platform, bound_at, owned_at, created_at) VALUES (?)
       ON DUPLICATE KEY UPDATE token = VALUES(token), token_key = VALUES(token_key),
                               token_state = 0, bound_at = VALUES(bound_at)`,
    [key, [user, request.params.id, user, 1, provider, token, key, platform, now, now, now]], []);
  return { device_id: request.params.id, user: String(user), provider, platform, bound_at: time(now) };
});

app.listen({ path: process.argv[4] });
