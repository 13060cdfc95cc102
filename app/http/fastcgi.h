/*
 * The FastCGI transport. This is the only module that knows libfcgi.
 *
 * Left to itself libfcgi ties a thread to each kept connection, so a few idle ones starve the rest.
 * Here idle connections wait in epoll, and a thread holds one only for the length of a request.
 */
#pragma once

#include "base/settings.h"
#include "http/request.h"

/* Fills in the request's status, headers and body. */
typedef void request_handler_t(request_t *request);

/*
 * Starts serving on `listener`, which it takes over, to this host and the networks in `peers`. Call
 * service_begin() first.
 */
void fastcgi_start(int listener, const setting_list_t *peers, size_t threads,
                   request_handler_t *handler);

/* Refuses new connections, answers the requests that have arrived, and returns. */
void fastcgi_drain(void);
