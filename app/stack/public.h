/* What `belfry up` does before it serves the site of [public]. */
#pragma once

#include "stack/site.h"

/*
 * Refuses what must not face the internet, and opens the site's sockets, if there is one. It then
 * gives up every capability, so call it before any thread.
 */
[[nodiscard]] bool public_open(task_t *task, site_t *site, bool wants_demo);
