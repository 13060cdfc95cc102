/* A call's parameters as the access log shows them: validated, bounded and without secrets. */
#pragma once

#include "api/route.h"

/* Adds the member `params`, unless there are none. It must be the line's last. */
void access_params_emit(buf_t *line, const call_t *call);
