/* A job's rate limit. Its row keeps the time up to which the rate is spent, for all senders. */
#pragma once

#include "push/sender/batch.h"

/* Books a time for each open delivery, and holds those whose time is not now. */
void pace_piece(const piece_t *piece, progress_t *locked, usec_t now);
