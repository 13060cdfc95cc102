/* Headers, problem details and conditional replies. */
#pragma once

#include "base/field.h"
#include "http/request.h"

/* Control characters in `value` are dropped, so no value can start another header. */
void reply_header(request_t *request, const char *name, str_t value);

/* Replaces the body with the task's problem, as RFC 9457 has it. */
void reply_problem(request_t *request);

extern const shape_t reply_problem_shape;

/* Gives a successful GET its ETag, and turns it into a 304 if the client has that one. */
void reply_tag(request_t *request);
