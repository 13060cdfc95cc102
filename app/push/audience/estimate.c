#include "push/audience/estimate.h"

#include "push/device/device.h"
#include "push/tally.h"
#include "store/route.h"

constexpr int KEYS_A_STEP = 10000;

static bool count_in(task_t *task, const sql_t *source, const sql_t *filter, estimate_t *estimate)
{
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT COUNT(*), SUM(d.push_enabled AND d.token_state = ?) FROM ? AND ?",
                       TOKEN_LIVE, source, filter))) {
        return false;
    }
    estimate->devices += cell_u64(rows.cells[0]);
    estimate->reachable += cell_u64(rows.cells[1]);
    return true;
}

static bool count_listed(task_t *task, const audience_t *audience, size_t from, const sql_t *filter,
                         estimate_t *estimate)
{
    const bool by_name = audience->kind == AUDIENCE_DEVICES;
    sql_t keys = sql_new(&task->arena);
    sql_t source = sql_new(&task->arena);

    for (size_t i = from; i < MIN(from + KEYS_A_STEP, audience->listed); i++) {
        const roster_entry_t *entry = &audience->entries[i];

        sql_join(&keys, ",", by_name ? SQL("?", entry->name) : SQL("?", entry->owner));
    }
    sql_add(&source,
            SQL("devices d WHERE d.? IN (?)", sql_raw(by_name ? "device_id" : "owner"), &keys));
    return count_in(task, &source, filter, estimate);
}

static bool count_keys(task_t *task, const audience_t *audience, uint64_t *keys)
{
    switch (audience->kind) {
    case AUDIENCE_FOLLOWERS:
        return db_select_number(
            task, keys,
            SQL("SELECT GREATEST(follower_count, COALESCE((SELECT member_count FROM user_groups "
                "WHERE id = ?), 0)) FROM users WHERE id = ?",
                audience->also_group, audience->source));
    case AUDIENCE_GROUP:
        return db_select_number(
            task, keys, SQL("SELECT member_count FROM user_groups WHERE id = ?", audience->source));
    case AUDIENCE_TOPIC:
        return tally_read(task, audience->source, keys);
    case AUDIENCE_ALL:
        return tally_read(task, TALLY_DEVICES, keys);
    default:
        *keys = audience->listed;
        return true;
    }
}

static bool extrapolate(task_t *task, const audience_t *audience, uint64_t counted,
                        estimate_t *estimate)
{
    uint64_t keys = 0;

    if (!count_keys(task, audience, &keys)) {
        return false;
    }
    keys = MAX(keys, counted);
    estimate->devices = estimate->devices * keys / counted;
    estimate->reachable = estimate->reachable * keys / counted;
    if (audience->kind == AUDIENCE_ALL && audience->filter == nullptr) {
        estimate->devices = keys;
        estimate->reachable = MIN(estimate->reachable, keys);
    }
    return true;
}

static bool count_next_range(task_t *task, const audience_t *audience, uint64_t *lo,
                             const sql_t *filter, estimate_t *estimate)
{
    uint64_t hi = 0;

    if (!audience_find_end(task, audience, *lo, KEYS_A_STEP, &hi)) {
        return false;
    }

    const audience_range_t range = audience_range(&task->arena, audience, *lo, hi);

    *lo = hi + 1;
    estimate->exact = hi == OWNER_END;
    return count_in(task, &range.source, filter, estimate);
}

static bool count_all(task_t *task, const audience_t *audience, usec_t due_at, usec_t patience,
                      estimate_t *estimate)
{
    const usec_t deadline = clock_steady() + patience;
    const sql_t filter = filter_sql(&task->arena, audience->filter, due_at);
    uint64_t lo = 0;

    *estimate = (estimate_t){};
    for (size_t counted = 0; !estimate->exact; counted += KEYS_A_STEP) {
        /* The first step is wholly fresh, so a small audience shows what was just bound. */
        task->route = route_for_scan(counted == 0 ? clock_steady() : 0);
        if (counted > 0 && clock_steady() > deadline) {
            return extrapolate(task, audience, counted, estimate);
        }
        estimate->exact = counted + KEYS_A_STEP >= audience->listed;
        if (!(audience_is_list(audience)
                  ? count_listed(task, audience, counted, &filter, estimate)
                  : count_next_range(task, audience, &lo, &filter, estimate))) {
            return false;
        }
    }
    return true;
}

bool estimate_audience(task_t *task, const audience_t *audience, usec_t due_at, usec_t patience,
                       estimate_t *estimate)
{
    if (audience_is_list(audience) &&
        (audience->listed == 0 || audience->kind == AUDIENCE_TOKENS)) {
        *estimate = (estimate_t){audience->listed, audience->listed, true};
        return true;
    }

    const db_route_t before = task->route;
    const bool ok = count_all(task, audience, due_at, patience, estimate);

    task->route = before;
    return ok;
}
