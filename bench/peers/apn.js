// Sends one alert to every token of a file through @parse/node-apn, each time that a line arrives
// on standard input. It reads no database and records nothing.
//
// usage: node apn.js PROVIDER_AS_JSON TOKEN_FILE
'use strict';

const fs = require('node:fs');
const readline = require('node:readline');
const apn = require('@parse/node-apn');

// Larger batches, and more of them at once than a delay calls for, make it slower.
const BATCH = 50;

const settings = JSON.parse(process.argv[2]);
const tokens = fs.readFileSync(process.argv[3], 'utf8').trim().split('\n');
const { hostname, port } = new URL(settings.url);
const provider = new apn.MultiProvider({
  token: { key: settings.key_file, keyId: settings.key_id, teamId: settings.team_id },
  address: hostname,
  port: Number(port),
  ca: [fs.readFileSync(settings.ca_file)],
  clientCount: settings.connections,
});

async function broadcast() {
  const note = new apn.Notification({ topic: settings.topic, alert: settings.message });
  let next = 0;

  async function keepSending() {
    while (next < tokens.length) {
      const { failed } = await provider.send(note, tokens.slice(next, next += BATCH));

      if (failed.length > 0) {
        throw new Error(`a push failed: ${JSON.stringify(failed[0])}`);
      }
    }
  }

  await Promise.all(Array.from({ length: settings.in_flight / BATCH }, keepSending));
}

readline.createInterface({ input: process.stdin })
  .on('line', () => broadcast().then(() => console.log('done')))
  .on('close', () => process.exit());
