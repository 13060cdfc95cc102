// Writes items, given as Belfry's JSON on standard input, into MongoDB in Parse Server's layout.
//
// usage: node load.js MONGODB_URL
'use strict';

const fs = require('node:fs');
const { MongoClient } = require('mongodb');

const TYPES = { boolean: 'boolean', number: 'number', string: 'string' };

function schema(name, sample, more) {
  const fields = Object.entries(sample).map(([key, value]) => [key, TYPES[typeof value] || 'string']);

  return { ...Object.fromEntries(fields), ...more, objectId: 'string', _id: name };
}

async function main() {
  const client = await MongoClient.connect(process.argv[2]);
  const db = client.db();
  const items = JSON.parse(fs.readFileSync(0, 'utf8'));
  const stamps = { _created_at: new Date(), _updated_at: new Date() };
  const authors = new Map(items.map(({ author: { id, ...fields } }) => [id, fields]));
  const rows = items.map(({ id, author, ...fields }) => [id, author.id, fields]);

  await db.collection('_SCHEMA').insertMany([
    schema('Author', [...authors.values()][0]), schema('Item', rows[0][2], { author: '*Author' })]);
  await db.collection('Author').insertMany(
    [...authors].map(([id, fields]) => ({ _id: id, ...fields, ...stamps })));
  await db.collection('Item').insertMany(rows.map(([id, author, fields]) => (
    { _id: id, _p_author: `Author$${author}`, ...fields, ...stamps })));
  await db.collection('Item').createIndex({ _p_author: 1, published_at: -1 });
  await client.close();
}

main();
