// Sends through @parse/node-apn. usage: apn.js SINK_FOLDER PORT < {tokens, notification}
"use strict";

const apn = require("@parse/node-apn");
const fs = require("fs");

async function main(folder, port) {
    const order = JSON.parse(fs.readFileSync(0, "utf8"));
    const provider = new apn.Provider({
        address: "127.0.0.1",
        port: Number(port),
        ca: [`${folder}/ca.pem`],
        token: { key: `${folder}/apns.p8`, keyId: "SINKKEY001", teamId: "SINKTEAM01" },
    });
    const notification = Object.assign(new apn.Notification(), order.notification);
    const result = await provider.send(notification, order.tokens);

    console.log(JSON.stringify({
        sent: result.sent.map((each) => each.device),
        failed: result.failed.map((each) => ({ ...each, error: each.error && each.error.message })),
    }));
    await provider.shutdown();
}

main(...process.argv.slice(2));
