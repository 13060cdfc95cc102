/* Everything that can go wrong, declared once for the API's replies and its reference. */
#pragma once

#include "base/core.h"

/* X(name, HTTP status, stable code, title) */
#define PROBLEMS(X)                                                                                \
    X(MALFORMED, 400, "malformed", "The request cannot be parsed")                                 \
    X(UNKNOWN_FIELD, 400, "unknown_field",                                                         \
      "The request has a field that this route does not take")                                     \
    X(MISSING_FIELD, 400, "missing_field", "A required field is missing")                          \
    X(INVALID_FIELD, 400, "invalid_field", "A field has the wrong type or value")                  \
    X(INVALID_CURSOR, 400, "invalid_cursor", "The cursor is not one that this list gave out")      \
    X(PAYLOAD_TOO_LARGE, 400, "payload_too_large", "The message is too large for a provider")      \
    X(UNAUTHENTICATED, 401, "unauthenticated", "A valid credential is needed")                     \
    X(WRONG_PASSWORD, 401, "wrong_password", "The handle, password or code is wrong")              \
    X(FORBIDDEN, 403, "forbidden", "The caller may not do this")                                   \
    X(BANNED, 403, "banned", "The account is banned")                                              \
    X(TERMS_REQUIRED, 403, "terms_required", "The current terms must be accepted first")           \
    X(NOT_FOUND, 404, "not_found", "There is no such thing, or the caller may not see it")         \
    X(METHOD_NOT_ALLOWED, 405, "method_not_allowed", "The route does not take this method")        \
    X(CONFLICT, 409, "conflict", "The current state does not allow this")                          \
    X(TAKEN, 409, "taken", "The name is in use")                                                   \
    X(LIMIT_REACHED, 409, "limit_reached", "There is no room for another")                         \
    X(CURSOR_EXPIRED, 410, "cursor_expired", "The ranking that the cursor names is gone")          \
    X(EXPIRED, 410, "expired", "It is no longer kept")                                             \
    X(BODY_TOO_LARGE, 413, "body_too_large", "The request body is too large")                      \
    X(URL_TOO_LONG, 414, "url_too_long", "The URL is too long")                                    \
    X(BAD_RANGE, 416, "range_not_satisfiable", "The range starts past the end of the file")        \
    X(KEY_REUSED, 422, "idempotency_key_reused", "The idempotency key belongs to another request") \
    X(FILTERED, 422, "filtered", "The text has a word that is not allowed")                        \
    X(RATE_LIMITED, 429, "rate_limited", "Too many requests")                                      \
    X(INTERNAL, 500, "internal", "The server made a mistake")                                      \
    X(UNAVAILABLE, 503, "unavailable", "A service that this request needs is not answering")       \
    X(STORAGE_FULL, 507, "storage_full", "The server has no room for media at present")

typedef enum {
    PROBLEM_NONE,
#define X(name, status, code, title) PROBLEM_##name,
    PROBLEMS(X)
#undef X
    PROBLEM_COUNT
} problem_kind_t;

typedef struct {
    uint16_t status;
    const char *code;
    const char *title;
} problem_info_t;

extern const problem_info_t problem_table[PROBLEM_COUNT];

typedef struct {
    problem_kind_t kind;
    char field[128];      /* the input at fault, or empty */
    char detail[512];     /* for 5xx it goes to the error log, and never to the client */
    uint32_t retry_after; /* seconds; 0 leaves it to the reply */
} problem_t;
