/* Finds out who is calling, and whether the route is open to them. */
#pragma once

#include "api/route.h"

/* Fills in the call's viewer, unless that already is a server's. */
[[nodiscard]] bool caller_admit(call_t *call);

/* Once the input is known to be good: makes the unknown `ext:` user that a key's write acts as. */
[[nodiscard]] bool caller_create_user(call_t *call);
