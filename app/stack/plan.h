/* Which processes make up the stack, and how each is run. */
#pragma once

#include "stack/child.h"
#include "stack/site.h"

typedef struct {
    const char *name;      /* Null ends the table */
    const int64_t *copies; /* a member of the settings */
    bool is_pool;          /* nginx passes requests to it, as the upstream belfry_NAME */
} plan_role_t;

extern const plan_role_t plan_roles[];

/* NAME for the first copy, then NAME.2 and so on. */
const char *plan_copy_name(arena_t *arena, const char *name, int64_t copy);

/* Lists the children that the loaded settings call for. Fails if a program is not installed. */
[[nodiscard]] bool plan_children(task_t *task, const site_t *site, child_t **children);
