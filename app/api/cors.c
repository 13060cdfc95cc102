#include "api/cors.h"

#include "api/settings.h"
#include "http/reply.h"

static bool is_allowed(str_t origin)
{
    const setting_list_t *allowed = &api_settings.cors_origins;

    for (size_t i = 0; origin.len > 0 && i < allowed->count; i++) {
        if (strcmp(allowed->at[i], "*") == 0 || str_is_any_case(origin, allowed->at[i])) {
            return true;
        }
    }
    return false;
}

/* Credentials are never allowed: the API takes tokens, and cookies are the console's alone. */
bool cors_apply(request_t *request)
{
    if (api_settings.cors_origins.count > 0) {
        reply_header(request, "Vary", STR("Origin"));
    }
    if (!is_allowed(request->params[PARAM_ORIGIN])) {
        return false;
    }

    reply_header(request, "Access-Control-Allow-Origin", request->params[PARAM_ORIGIN]);
    if (request->method != HTTP_OPTIONS) {
        reply_header(request, "Access-Control-Expose-Headers",
                     STR("Belfry-Seen, Belfry-Degraded, ETag, Retry-After, X-Request-Id"));
        return false;
    }

    reply_header(request, "Access-Control-Allow-Methods", STR("GET, POST, PUT, PATCH, DELETE"));
    reply_header(request, "Access-Control-Allow-Headers",
                 STR("Authorization, Content-Type, Belfry-Seen, Idempotency-Key, If-None-Match"));
    reply_header(request, "Access-Control-Max-Age", STR("7200"));
    request->status = 204;
    return true;
}
