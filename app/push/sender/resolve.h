/* Turns a batch's slices into deliveries, with each device's token as it is now. */
#pragma once

#include "push/sender/batch.h"

MUST_CHECK bool resolve_batch(batch_t *batch);
