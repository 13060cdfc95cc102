/* The console's own routes, for what the API lacks: operators, server keys and the audit log. */
#pragma once

#include "admin/operator.h"
#include "admin/session.h"
#include "api/route.h"

/* A call, with who makes it. The handlers of these routes can take their call_t for one. */
typedef struct {
    call_t call;
    console_session_t session;
    operator_t caller; /* id 0 at sign-in, and for a session that the host only remembers */
} console_call_t;

/* Who may call each is in permit.c. */
extern const route_t console_session_routes[];
extern const route_t console_admin_routes[];
