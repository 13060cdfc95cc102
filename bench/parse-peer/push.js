// Parse Server holding an installation for each token of a file. It pushes one alert to all of them
// each time that a line arrives on standard input.
//
// usage: node push.js PROVIDER_AS_JSON TOKEN_FILE
'use strict';

const { randomUUID } = require('node:crypto');
const fs = require('node:fs');
const readline = require('node:readline');
const { setTimeout: sleep } = require('node:timers/promises');
const express = require('express');
const { MongoClient } = require('mongodb');
const { ParseServer } = require('parse-server');

const settings = JSON.parse(process.argv[2]);
const tokens = fs.readFileSync(process.argv[3], 'utf8').trim().split('\n');
const masterKey = randomUUID();
const serverURL = `http://127.0.0.1:${settings.port}/parse`;

async function install(db) {
  const alike = {
    deviceType: 'ios', appIdentifier: settings.topic, _created_at: new Date(), _updated_at: new Date(),
  };

  await db.collection('_SCHEMA').insertOne({
    _id: '_Installation', objectId: 'string', deviceToken: 'string', deviceType: 'string',
    appIdentifier: 'string',
  });
  await db.collection('_Installation').insertMany(
    tokens.map((deviceToken, number) => ({ _id: String(number), deviceToken, ...alike })));
}

async function serve() {
  const { hostname, port } = new URL(settings.url);
  const parse = new ParseServer({
    databaseURI: settings.database,
    appId: 'bench',
    masterKey,
    maintenanceKey: randomUUID(),
    serverURL,
    logsFolder: null,
    silent: true,
    push: {
      ios: {
        token: { key: settings.key_file, keyId: settings.key_id, teamId: settings.team_id },
        topic: settings.topic,
        address: hostname,
        port: Number(port),
        ca: [fs.readFileSync(settings.ca_file)],
      },
    },
  });

  await parse.start();
  express().use('/parse', parse.app).listen(settings.port, '127.0.0.1');
}

async function broadcast(db) {
  const reply = await fetch(`${serverURL}/push`, {
    method: 'POST',
    headers: {
      'Content-Type': 'application/json',
      'X-Parse-Application-Id': 'bench',
      'X-Parse-Master-Key': masterKey,
    },
    body: JSON.stringify({ where: { deviceType: 'ios' }, data: { alert: settings.message } }),
  });
  const over = {
    _id: reply.headers.get('X-Parse-Push-Status-Id'), status: { $in: ['succeeded', 'failed'] },
  };

  if (!reply.ok) {
    throw new Error(`the push was refused: ${await reply.text()}`);
  }
  while (await db.collection('_PushStatus').findOne(over) === null) {
    await sleep(100);
  }
}

async function main() {
  const db = (await MongoClient.connect(settings.database)).db();

  await install(db);
  await serve();
  readline.createInterface({ input: process.stdin })
    .on('line', () => broadcast(db).then(() => console.log('done')))
    .on('close', () => process.exit());
}

main();
