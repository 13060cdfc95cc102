/*
 * A provider's quota, shared out among senders and lanes. Safe from any thread.
 *
 * Each live sender has an equal part. The urgent lane may use all of that, and comes first. The
 * other two share what is not reserved for it, equally while both have work.
 */
#pragma once

#include "push/job/job.h"

/* Before any thread uses it. */
void quota_start(void);

void quota_set_senders(size_t count);

/* Takes up to `wanted` recipients' worth. `now` is on the steady clock. */
size_t quota_take(const provider_t *provider, lane_kind_t lane, size_t wanted, usec_t now);
