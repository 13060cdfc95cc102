#include "http/signature.h"

#include <inttypes.h>

#include "base/encode.h"

str_t webhook_signature(arena_t *arena, const char *secret, str_t id, str_t timestamp, str_t body)
{
    str_t encoded = str_from(secret);
    buf_t key = {.arena = arena};
    buf_t content = {.arena = arena};
    buf_t signature = {.arena = arena};

    if (!str_take_prefix(&encoded, "whsec_") || !decode_base64(&key, encoded)) {
        buf_add_text(&key, secret);
    }
    buf_printf(&content, "%.*s.%.*s.", STR_ARG(id), STR_ARG(timestamp));
    buf_add(&content, body);

    const digest_t digest = crypto_hmac(buf_str(&key), buf_str(&content));

    buf_add(&signature, STR("v1,"));
    encode_base64(&signature, STR_OF(digest));
    return buf_str(&signature);
}

void webhook_sign(arena_t *arena, client_request_t *request, const char *secret, str_t id)
{
    const str_t timestamp = str_printf(arena, "%" PRId64, clock_now() / SECOND);
    const str_t signature = webhook_signature(arena, secret, id, timestamp, request->body);

    request->headers[0] = "Content-Type: application/json";
    request->headers[1] = str_printf(arena, "webhook-id: %.*s", STR_ARG(id)).ptr;
    request->headers[2] = str_printf(arena, "webhook-timestamp: %s", timestamp.ptr).ptr;
    request->headers[3] = str_printf(arena, "webhook-signature: %.*s", STR_ARG(signature)).ptr;
}
