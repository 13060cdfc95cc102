/*
 * Outbound HTTP/1.1.
 *
 * Every call is bounded in time and to a reply of 1 MiB, checks certificates, follows no redirect
 * and ignores proxy variables. A request on a kept connection that breaks may be sent twice.
 */
#pragma once

#include <event2/event.h>

#include "base/task.h"

constexpr int CLIENT_MAX_HEADERS = 6;

/* Everything is copied. */
typedef struct {
    const char *url;                         /* http or https */
    const char *method;                      /* by default POST with a body, and GET without */
    const char *headers[CLIENT_MAX_HEADERS]; /* each `Name: value`, or null */
    str_t body;
    usec_t timeout;      /* of the whole call; 10 s by default */
    const char *ca_file; /* or null for the system's roots */
    const char *proxy;   /* or null */
} client_request_t;

typedef struct {
    uint16_t status;   /* 0 if no whole reply came */
    const char *error; /* then, why not; it never quotes the URL's path */
    bool unsent;       /* and whether the request certainly never left */
    bool untrusted;    /* because the server's certificate was refused */
    str_t headers;     /* see client_header() */
    str_t body;
    int socket; /* from client_connect(): the callee's to close; else -1 */
} client_reply_t;

/* The value of a reply's header, or an empty string. */
str_t client_header(const client_reply_t *reply, const char *name);

/* A `Retry-After` value, in seconds or as a date, as a wait from now. 0 if it is neither. */
usec_t client_retry_after(str_t value);

/* Waits for the reply. Any status is a success; no reply is PROBLEM_UNAVAILABLE. */
[[nodiscard]] bool client_call(task_t *task, const client_request_t *request,
                               client_reply_t *reply);

/* Many calls at once on an event loop, over kept connections. It belongs to the loop's thread. */
typedef struct client client_t;

/* Called once, from the loop. The reply lasts only for the call. */
typedef void client_done_t(void *context, const client_reply_t *reply);

client_t *client_open(struct event_base *base);

/* Calls in progress end without their callback. Not from inside one. */
void client_close(client_t *client);

void client_start(client_t *client, const client_request_t *request, client_done_t *done,
                  void *context);

/* Only resolves the URL's host afresh and connects to it, through the proxy if there is one. */
void client_connect(client_t *client, const client_request_t *request, client_done_t *done,
                    void *context);

/* A URL's host without brackets, and its port. False if it is no URL. */
[[nodiscard]] bool client_split_url(arena_t *arena, const char *url, const char **host,
                                    const char **port);
