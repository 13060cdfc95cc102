/* The sink's certificate, and the one account that it knows with each vendor. */
#pragma once

#include <openssl/types.h>

#include "http/jwt.h"
#include "sink/call.h"

#define SINK_APNS_KEY_ID "SINKKEY001"
#define SINK_APNS_TEAM_ID "SINKTEAM01"
#define SINK_APP "com.example.app"
#define SINK_PROJECT "belfry-sink"
#define SINK_EMAIL "sender@belfry-sink.example"
#define SINK_APP_ID "100200300"
#define SINK_APP_KEY "5f4dcc3b5aa765d61d8327de"

typedef struct {
    SSL_CTX *tls;
    const char *url;
    const char *secret; /* of every account */
    jwt_key_t *apns_key;
    jwt_key_t *fcm_key;
} identity_t;

extern identity_t identity;

/* Makes the keys that `folder` lacks, loads them, and writes providers.conf for this port. */
[[nodiscard]] bool identity_prepare(task_t *task, const char *folder, uint16_t port);

/* An access token. It holds its own expiry, so it outlives a restart of the sink. */
str_t identity_grant(const sink_call_t *call);

bool identity_honours(const sink_call_t *call, str_t token);
