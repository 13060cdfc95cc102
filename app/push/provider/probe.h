/* Finds out whether a vendor takes our credentials, by pushing to a token that no phone has. */
#pragma once

#include "push/provider/provider.h"

/* Blocks until the vendor answers or times out. The provider's account must be loaded. */
verdict_t probe_provider(task_t *task, const provider_t *provider);
