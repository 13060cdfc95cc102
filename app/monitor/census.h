/*
 * Which processes this host runs, and how the others ended. It needs no supervisor: each process
 * holds a lock that the kernel releases at its death, and says so first if it stops cleanly.
 */
#pragma once

#include "base/task.h"

/* Ends in null. */
extern const char *const census_role_names[];

constexpr int CENSUS_ROLES = 7;

[[nodiscard]] bool census_join(task_t *task, const char *role);
void census_leave(void);

typedef struct {
    const char *name;
    bool expected; /* by the settings, or else because it has run on this host */
    int64_t running;
    int64_t frozen;
    int64_t crashed; /* just now, or within the hour and not replaced yet */
} role_state_t;

/* Also counts and logs the crashes that nobody has noticed yet. */
void census_take(role_state_t roles[CENSUS_ROLES]);
