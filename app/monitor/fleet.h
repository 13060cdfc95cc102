/* How this host compares with the others that use its database. */
#pragma once

#include "store/hosts.h"

/* Signs the roll of hosts, and sets the metrics of what differs and of the clock. */
[[nodiscard]] bool fleet_measure(task_t *task);

/* Fails with what to mend if `other` does not go with this host's settings. */
[[nodiscard]] bool fleet_check_host(task_t *task, const host_t *other);
