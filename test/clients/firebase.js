// Sends through firebase-admin. usage: firebase.js SINK_FOLDER PORT < {tokens, message}
"use strict";

const dns = require("dns");
const fs = require("fs");
const tls = require("tls");

const [folder, port] = process.argv.slice(2);

// The library's hosts cannot be set, so every TLS connection is led to the sink, and no name resolves.
const connect = tls.connect;
tls.connect = (...args) => connect({
    host: "127.0.0.1",
    port: Number(port),
    ca: fs.readFileSync(`${folder}/ca.pem`),
    ALPNProtocols: args.find((each) => typeof each === "object").ALPNProtocols,
});
dns.lookup = (name) => {
    throw new Error(`${name} is not on loopback`);
};

const { cert, deleteApp, initializeApp } = require("firebase-admin/app");
const { getMessaging } = require("firebase-admin/messaging");

async function main() {
    const order = JSON.parse(fs.readFileSync(0, "utf8"));
    const app = initializeApp({ credential: cert(`${folder}/fcm.json`) });
    const result = await getMessaging(app).sendEachForMulticast({
        ...order.message,
        tokens: order.tokens,
    });

    console.log(JSON.stringify(result.responses.map((each) => each.error ? each.error.code : "ok")));
    await deleteApp(app);
}

main();
