/*
 * The home feed, merged at read time from the authors that a user follows and the groups joined. So
 * a post costs the same with ten followers or ten million.
 */
#pragma once

#include "list/page.h"

/* Fills in everything but the list's name. */
void feed_open(task_t *task, const sight_t *sight, list_t *list);
