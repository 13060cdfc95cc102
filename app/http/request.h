/* One HTTP exchange, whatever carried it. */
#pragma once

#include "base/task.h"

typedef enum {
    HTTP_GET, /* HEAD too: nginx drops the body */
    HTTP_POST,
    HTTP_PUT,
    HTTP_PATCH,
    HTTP_DELETE,
    HTTP_OPTIONS,
    HTTP_OTHER,
} http_method_t;

/* Ends in null. */
extern const char *const http_method_names[];

/* The parameters that nginx passes: X(name here, name in FastCGI). See nginx/fastcgi.conf. */
#define REQUEST_PARAMS(X)                      \
    X(METHOD, "REQUEST_METHOD")                \
    X(URI, "REQUEST_URI")                      \
    X(ID, "REQUEST_ID")                        \
    X(ADDRESS, "REMOTE_ADDR")                  \
    X(AUTHORIZATION, "HTTP_AUTHORIZATION")     \
    X(CONTENT_LENGTH, "CONTENT_LENGTH")        \
    X(CONTENT_TYPE, "CONTENT_TYPE")            \
    X(USER_AGENT, "HTTP_USER_AGENT")           \
    X(ACTING_USER, "HTTP_BELFRY_USER")         \
    X(SEEN, "HTTP_BELFRY_SEEN")                \
    X(IDEMPOTENCY_KEY, "HTTP_IDEMPOTENCY_KEY") \
    X(IF_NONE_MATCH, "HTTP_IF_NONE_MATCH")     \
    X(ORIGIN, "HTTP_ORIGIN")                   \
    X(COOKIE, "HTTP_COOKIE")                   \
    X(CSRF_TOKEN, "HTTP_X_CSRF_TOKEN")         \
    X(HTTPS, "HTTPS")                          \
    X(ADMISSION, "ADMISSION")                  \
    X(BODY_FILE, "BODY_FILE")                  \
    X(HUAWEI_CALLBACK, "HTTP_X_HUAWEI_CALLBACK_ID")

typedef enum {
#define X(name, fastcgi_name) PARAM_##name,
    REQUEST_PARAMS(X)
#undef X
    PARAM_COUNT
} request_param_t;

/* No route takes more. Uploads do not pass through a pool at all. */
constexpr size_t REQUEST_MAX_BODY = 16 * MIB;

typedef struct {
    task_t *task;
    bool is_remote; /* nginx is on another host */

    str_t params[PARAM_COUNT]; /* empty when absent */
    http_method_t method;
    str_t path;  /* as sent, still percent-encoded */
    str_t query; /* the same */
    str_t body;  /* cut off just past REQUEST_MAX_BODY */

    uint16_t status;
    buf_t headers; /* see reply_header() */
    buf_t out;     /* the reply's body */
} request_t;

/* Fills in the request from FastCGI's `NAME=value` strings, which end in null. */
void request_read_params(request_t *request, char *const *params);

constexpr int PATH_MAX_ARGS = 3;

/* Matches a path against a pattern such as /v1/items/{id}, and slices out what the braces take. */
bool request_path_matches(const char *pattern, str_t path, str_t args[PATH_MAX_ARGS]);
