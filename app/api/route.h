/*
 * Routes. A row of a table says who may call a route and what it takes and gives, so a handler gets
 * a known caller and valid input, and the OpenAPI file cannot drift from the code.
 */
#pragma once

#include "base/emit.h"
#include "base/field.h"
#include "entity/viewer.h"
#include "http/request.h"

typedef enum {
    POOL_LIST = 1 << 0,
    POOL_ENTITY = 1 << 1,
    POOL_PUSH = 1 << 2,
    POOL_ADMIN = 1 << 3,
    POOL_EACH = (1 << 4) - 1,
} pool_kind_t;

typedef enum {
    ACCESS_KEY,       /* a server key; the strictest comes first, so it is the default */
    ACCESS_SIGNED_IN, /* any credential */
    ACCESS_USER,      /* a user's credential, or a server key that acts as a user */
    ACCESS_ANYONE,    /* a credential is optional, but one that is sent must be valid */
    ACCESS_OPEN,      /* no credential is needed or used, but a false server key is refused */
} access_t;

typedef enum {
    ROUTE_PUSH_MODE = 1 << 0,    /* clients may call it even with `mode = push` */
    ROUTE_BEFORE_TERMS = 1 << 1, /* a write that a user may make without accepting the terms */
    ROUTE_OWN_QUERY = 1 << 2,    /* the handler reads the query string and the body itself */
    ROUTE_TAKES_FILE = 1 << 3,   /* the body is a file, which nginx keeps */
    ROUTE_GIVES_FILE = 1 << 4,   /* the reply is a file, which nginx sends, or a redirect */
    ROUTE_HOT = 1 << 5, /* without MySQL it is tried on the hot set, for an anonymous caller */
} route_flag_t;

typedef struct route route_t;

/* One call of a route. */
typedef struct {
    task_t *task;
    request_t *request;
    const route_t *route;
    viewer_t viewer;
    str_t args[PATH_MAX_ARGS]; /* what the path's braces took, decoded */
    const void *body;          /* the struct of values for the route's `body` */
    const void *query;         /* and for its `query` */
    buf_t *out;                /* the reply's body */
    const char *content_type;  /* of the reply; JSON unless the handler sets another */
    int64_t rows;              /* in a list's reply, for the log; -1 if it is none */
} call_t;

struct route {
    http_method_t method;
    const char *path; /* Null ends the table */
    pool_kind_t pool;
    access_t access;
    scope_t scope; /* needed by a server key; by default `read` for GET and `write` otherwise */
    unsigned flags;

    const shape_t *query; /* or null for none */
    const shape_t *body;  /* or null for none */
    size_t max_body;      /* bytes; ROUTE_MAX_BODY by default */
    const shape_t *reply; /* or null for none */
    uint16_t status;      /* of success; by default 200, or 204 without a `reply` */

    bool (*handle)(call_t *call);
    const void *context; /* for a handler that serves several routes */

    const char *name;    /* the operation's id, such as createItem */
    const char *summary; /* one sentence */
};

constexpr size_t ROUTE_MAX_BODY = 512 * KIB;

/* The routes of one resource. */
typedef struct {
    const char *name; /* Null ends the table */
    const route_t *routes;
} resource_t;

/* Reads a path argument as an id. Anything else names nothing: PROBLEM_NOT_FOUND. */
[[nodiscard]] bool call_id(call_t *call, size_t arg, uint64_t *id);

/* Reads a path argument as a user. A server key's PUT, POST or PATCH creates an `ext:` user. */
[[nodiscard]] bool call_user(call_t *call, size_t arg, uint64_t *id);

/* The same for a user whom the caller can see, and for one whom the caller may act for. */
[[nodiscard]] bool call_seen_user(call_t *call, size_t arg, uint64_t *id);
[[nodiscard]] bool call_own_user(call_t *call, size_t arg, uint64_t *id);

/* A row's values, with the defaults filled in. */
scope_t route_scope(const route_t *route);
uint16_t route_status(const route_t *route);
