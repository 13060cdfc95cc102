/* Turns a batch's slices into deliveries, with each device's token as it is now. */
#pragma once

#include "push/sender/batch.h"

[[nodiscard]] bool resolve_batch(batch_t *batch);
