#include "push/job/listing.h"

#include "base/emit.h"
#include "push/job/view.h"

static timeline_t timeline_of(arena_t *arena, uint64_t origin)
{
    return (timeline_t){.table = "push_jobs",
                        .index = "by_age",
                        .owner = "shard",
                        .time = "created_at",
                        .id = "id",
                        .only = str_printf(arena, " AND origin = %u", (unsigned)origin).ptr};
}

/* The list's owners are origins. */
static bool read_jobs(task_t *task, const list_t *list, const span_t *span, slice_t *slice)
{
    ids_t shards = {};

    for (uint64_t shard = 0; shard < JOB_SHARDS; shard++) {
        ids_add(&task->arena, &shards, shard);
    }

    *slice = slice_empty(task, span);
    for (size_t i = 0; i < list->owners.count; i++) {
        const timeline_t timeline = timeline_of(&task->arena, list->owners.at[i]);
        slice_t part;

        if (!timeline_read(task, &timeline, shards, span, &part)) {
            return false;
        }
        slice_absorb(slice, span, &part);
    }
    return true;
}

static str_t *render_jobs(task_t *task, const sight_t *, ids_t ids)
{
    str_t *rows = ARENA_NEW(&task->arena, str_t, ids.count);
    jobs_t jobs;

    if (!job_load_all(task, ids, &jobs)) {
        return nullptr;
    }
    for (size_t i = 0; i < ids.count; i++) {
        const job_t *job = job_among(jobs, ids.at[i]);
        buf_t row = {.arena = &task->arena};

        if (job != nullptr) {
            emit_open(&row, nullptr, '{');
            job_emit_members(&row, job);
            emit_close(&row, '}');
            rows[i] = buf_str(&row);
        }
    }
    return rows;
}

void job_open_list(task_t *task, unsigned origins, list_t *list)
{
    *list = (list_t){.sight = &server_sight, .read = read_jobs, .render = render_jobs};
    for (uint64_t origin = 0; origin < ORIGINS; origin++) {
        if (origins & 1U << origin) {
            ids_add(&task->arena, &list->owners, origin);
        }
    }
}
