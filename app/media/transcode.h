/* The transcoder's chores. Small uploads have their own queue, so no photo waits for a film. */
#pragma once

#include "entity/media.h"

/* In the open transaction, once the store has the source. */
void transcode_queue(task_t *task, const media_t *media);

void transcode_start(void);
