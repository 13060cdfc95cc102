/* How a browser carries its session, and proves that a request comes from the console's pages. */
#pragma once

#include "http/request.h"

/* Where the pages call the server. The cookie goes nowhere else. */
#define CONSOLE_API "/admin/api"

/* The session's token, or the empty string. */
str_t cookie_read(const request_t *request);

/* An empty token makes the browser drop the cookie. */
void cookie_write(request_t *request, str_t token);

/* What the pages must send as X-CSRF-Token. Only a page of this origin can read it. */
str_t cookie_csrf_token(arena_t *arena, str_t token);
