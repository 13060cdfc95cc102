/* Signs the webhooks that Belfry sends, in the scheme of Standard Webhooks. */
#pragma once

#include "http/client.h"

/* The value of `webhook-signature`. A secret that starts with `whsec_` is in base64 after that. */
str_t webhook_signature(arena_t *arena, const char *secret, str_t id, str_t timestamp, str_t body);

/* Sets a request's headers for its JSON body. `id` stays the same when the request is repeated. */
void webhook_sign(arena_t *arena, client_request_t *request, const char *secret, str_t id);
