/* The console's pages, which the binary carries, and Chart.js. They hold no data, and are open. */
#pragma once

#include "http/request.h"

/* Reads Chart.js. The console works without it. */
void assets_open(void);

/* `name` is the path under /admin/. Fails with PROBLEM_NOT_FOUND. */
[[nodiscard]] bool assets_serve(request_t *request, str_t name);
