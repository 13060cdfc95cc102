// Parse Server with its default settings, less its log.
//
// usage: node server.js MONGODB_URL LISTEN_SOCKET
'use strict';

const express = require('express');
const { ParseServer } = require('parse-server');

async function main() {
  const parse = new ParseServer({
    databaseURI: process.argv[2],
    appId: 'bench',
    masterKey: require('node:crypto').randomUUID(),
    maintenanceKey: require('node:crypto').randomUUID(),
    serverURL: 'http://127.0.0.1/parse',
    logsFolder: null,
    silent: true,
  });

  await parse.start();
  express().use('/parse', parse.app).listen(process.argv[3]).keepAliveTimeout = 600000;
}

main();
