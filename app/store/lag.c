#include "store/lag.h"

#include <string.h>

void lag_note_primary(lag_t *lag, lag_sample_t sample)
{
    const uint64_t newest = lag->count > 0 ? lag->waiting[lag->count - 1].beat : 0;

    /* The primary has lost commits, so what was known is of another history. */
    if (sample.beat < MAX(lag->replica_beat, newest)) {
        lag->fresh_as_of = 0;
        lag->count = 0;
    }
    if (sample.beat >= lag->replica_beat) {
        lag->count = MIN(lag->count + 1, LAG_SAMPLES);
        lag->waiting[lag->count - 1] = sample;
    }
}

void lag_note_replica(lag_t *lag, uint64_t beat)
{
    size_t passed = 0;

    if (beat < lag->replica_beat) {
        lag->fresh_as_of = 0;
    }
    lag->replica_beat = beat;

    while (passed < lag->count && lag->waiting[passed].beat < beat) {
        lag->fresh_as_of = lag->waiting[passed++].asked_at;
    }
    lag->count -= passed;
    memmove(lag->waiting, lag->waiting + passed, lag->count * sizeof(*lag->waiting));
}

usec_t lag_known(const lag_t *lag, usec_t now)
{
    for (size_t i = 0; i < lag->count; i++) {
        if (lag->waiting[i].beat > lag->replica_beat) {
            return now - lag->waiting[i].asked_at;
        }
    }
    return 0;
}
