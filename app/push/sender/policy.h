/* Decides, for a whole batch, who may not have the push, or not yet. Caps come later: see cap.h. */
#pragma once

#include "push/sender/batch.h"

[[nodiscard]] bool policy_apply(batch_t *batch);
