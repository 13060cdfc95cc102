/* The console, which the admin pool serves. */
#pragma once

#include "http/request.h"

[[nodiscard]] bool console_open(task_t *task);

/* Answers what is under /admin, and hands the rest to the API. */
void console_request(request_t *request);
