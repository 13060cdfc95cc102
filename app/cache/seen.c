#include "cache/seen.h"

#include "base/crypto.h"
#include "cache/versions.h"

typedef struct {
    uint64_t position;
    uint64_t origin;
} seen_t;

/* The host signs as the origin only if it has read all that the task had to see of the others. */
void seen_emit(buf_t *out, const task_t *task)
{
    const uint64_t position = MAX(task->wrote, task->must_see);
    const seen_t seen = {MAX(position, versions_position()),
                         task->must_see <= versions_followed() ? versions_origin() : 0};

    crypto_seal(out, STR("seen"), STR_OF(seen));
}

/* A host knows its own writes before it answers them. Position 1 only stops counts lagging. */
bool seen_require(task_t *task, str_t token)
{
    seen_t seen;
    str_t bytes;

    if (!crypto_unseal(&task->arena, STR("seen"), token, &bytes) || bytes.len != sizeof(seen)) {
        return false;
    }
    memcpy(&seen, bytes.ptr, sizeof(seen));
    task->must_see = seen.origin == versions_origin() ? 1 : seen.position;
    return true;
}
