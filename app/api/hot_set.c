#include "api/hot_set.h"

#include "base/host.h"
#include "base/service.h"
#include "cache/snapshot.h"
#include "entity/server_key.h"
#include "entity/view.h"
#include "list/trending.h"
#include "media/hot.h"
#include "store/pool.h"

constexpr usec_t LOOK_INTERVAL = 250 * MILLISECOND;

constexpr int ITEMS_A_STEP = 50; /* whose scratch memory is freed before the next */

/* It reads as an anonymous caller would, so the set holds what that needs and nothing more. */
static bool read_items(task_t *task, ids_t items)
{
    const sight_t anyone = {};
    const seen_item_t *seen = see_items(task, &anyone, items);
    ids_t authors = {};

    for (size_t i = 0; seen != nullptr && i < items.count; i++) {
        ids_add(&task->arena, &authors, seen[i].item != nullptr ? seen[i].item->author_id : 0);
    }
    ids_sort_unique(&authors);
    return seen != nullptr && item_view.render(task, &anyone, items) != nullptr &&
           user_view.render(task, &anyone, authors) != nullptr;
}

static bool read_content(task_t *task)
{
    ids_t items;
    bool ok = trending_first(task, (size_t)hot_settings.items, &items);
    const arena_t lasting = task->arena;

    task->arena = (arena_t){};
    for (size_t first = 0; ok && first < items.count; first += ITEMS_A_STEP) {
        ok = read_items(
            task, (ids_t){.at = items.at + first, .count = MIN(items.count - first, ITEMS_A_STEP)});
        arena_reset(&task->arena);
    }
    arena_free(&task->arena);
    task->arena = lasting;
    return ok && media_keep_local(task, items);
}

static bool make_anew(task_t *task)
{
    const usec_t began = clock_now();

    task->makes_hot_set = true;
    const bool ok =
        server_key_read_monitors(task) && (host_settings.mode == MODE_PUSH || read_content(task));

    task->makes_hot_set = false;
    return ok && snapshot_store(task, began);
}

static bool keep(task_t *task, const void *, bool *)
{
    if (pool_is_available() && snapshot_take_turn(task)) {
        const bool ok = make_anew(task);

        snapshot_end_turn();
        if (!ok) {
            return false;
        }
    }
    snapshot_refresh(task);
    return task->problem.kind == PROBLEM_NONE;
}

void hot_set_start(void)
{
    service_add_duty(&(duty_t){.name = "hot_set",
                               .work = WORK_CONTROL,
                               .interval = MIN(LOOK_INTERVAL, hot_settings.interval),
                               .step = keep});
}
