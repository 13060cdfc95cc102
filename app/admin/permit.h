/* Who may call what through the console. A route without a permit is closed to every role. */
#pragma once

#include "admin/operator.h"

typedef enum {
    PERMIT_SIGNED_OUT = 1 << 0, /* needs no session */
    PERMIT_IN_OUTAGE = 1 << 1,  /* while MySQL is down, a session that the host remembers will do */
    PERMIT_UNAUDITED = 1 << 2,  /* not a GET, and yet nothing for the audit log */
    PERMIT_MASK_TOKENS = 1 << 3, /* the reply has device tokens, with which one can take a device */
} permit_flag_t;

typedef struct {
    const char *route; /* its name */
    operator_role_t role;
    unsigned flags;
} permit_t;

/* Null if there is none. */
const permit_t *permit_find(const char *route);
