#include "admin/cookie.h"

#include "base/encode.h"
#include "http/reply.h"

constexpr int NAME_TAG_SIZE = 4;

/* Browsers share cookies between the ports of a host, so each deployment's has its own name. */
static const char *name_and_equals(arena_t *arena)
{
    const digest_t tag = crypto_sign(STR("console cookie"), STR(""));
    buf_t name = {.arena = arena};

    buf_add_text(&name, "belfry_");
    encode_hex(&name, (str_t){(const char *)tag.bytes, NAME_TAG_SIZE});
    buf_add_char(&name, '=');
    return buf_text(&name);
}

str_t cookie_read(const request_t *request)
{
    const char *prefix = name_and_equals(&request->task->arena);

    for (str_t rest = request->params[PARAM_COOKIE]; rest.len > 0;) {
        str_t pair = str_trim(str_cut(&rest, ';'));

        if (str_take_prefix(&pair, prefix)) {
            return pair;
        }
    }
    return STR("");
}

/* When a load balancer ends TLS, only the browser's Origin tells that it is in use. */
static bool is_secure(const request_t *request)
{
    str_t origin = request->params[PARAM_ORIGIN];

    return str_is(request->params[PARAM_HTTPS], "on") || str_take_prefix(&origin, "https://");
}

void cookie_write(request_t *request, str_t token)
{
    arena_t *arena = &request->task->arena;

    reply_header(request, "Set-Cookie",
                 str_printf(arena, "%s%.*s; Path=" CONSOLE_API "; HttpOnly; SameSite=Strict%s%s",
                            name_and_equals(arena), STR_ARG(token),
                            is_secure(request) ? "; Secure" : "",
                            token.len == 0 ? "; Max-Age=0" : ""));
}

str_t cookie_csrf_token(arena_t *arena, str_t token)
{
    const digest_t signature = crypto_sign(STR("console csrf"), token);
    buf_t text = {.arena = arena};

    encode_base64url(&text, STR_OF(signature));
    return buf_str(&text);
}
