/* The webhook that tells the app's backend of finished pushes and dead tokens. */
#pragma once

#include "store/chore.h"

/* Whether the settings have a webhook. */
bool report_is_wanted(void);

/* In the open transaction: sends JSON objects, separated by commas, once it has committed. */
[[nodiscard]] bool report_add(task_t *task, str_t events);

extern const chore_kind_t report_chore;
