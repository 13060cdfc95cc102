#include "push/sender/scan.h"

#include "push/device/device.h"

enum {
    COLUMN_OWNER,
    COLUMN_DEVICE,
    COLUMN_STATE,
    COLUMN_PROVIDER,
    COLUMN_TOKEN,
    COLUMN_OPTIONAL, /* the locale if it is wanted, then the zone and the time of binding */
};

/* Beside the values of token_state_t. */
enum {
    STATE_OFF = 8,
    STATE_UNMATCHED = 9,
    STATE_NEWCOMER = 16, /* is added to any other */
};

typedef struct {
    scanner_t *scanner;
    scan_needs_t needs;
    buf_t found;
    sql_t newcomers;
    str_t provider_name; /* of the last row, which the next mostly shares */
    const provider_t *provider;

    /* Of the owner whose rows are arriving. */
    uint64_t owner;
    size_t first;
    usec_t latest_bind;
    local_clock_t *owner_clock;
} scan_t;

local_clock_t *scan_clock(scanner_t *scanner, str_t zone)
{
    arena_t *arena = &scanner->batch->task.arena;
    local_clock_t *clock = lookup_get(&scanner->clocks, zone);

    if (clock == nullptr) {
        clock = ARENA_NEW(arena, local_clock_t, 1);
        clock->zone = zone_find(zone);
        clock->wall_now = zone_wall_time(clock->zone, scanner->batch->claimed_at);
        lookup_put(&scanner->clocks, str_copy(arena, zone), clock);
    }
    return clock;
}

static void finish_owner(scan_t *scan)
{
    delivery_t *found = (delivery_t *)scan->found.ptr;

    for (; scan->first < scan->found.len / sizeof(*found); scan->first++) {
        found[scan->first].owner_clock = scan->owner_clock;
    }
    scan->latest_bind = -1;
}

static local_clock_t *read_clock(scan_t *scan, uint64_t owner, const str_t *cells)
{
    local_clock_t *clock = scan_clock(scan->scanner, cells[0]);
    const usec_t bound_at = cell_i64(cells[1]);

    if (owner != scan->owner) {
        finish_owner(scan);
        scan->owner = owner;
    }
    if (bound_at > scan->latest_bind) {
        scan->latest_bind = bound_at;
        scan->owner_clock = clock;
    }
    return clock;
}

static reason_t hindrance(uint64_t state, const provider_t *provider)
{
    switch (state) {
    case TOKEN_LIVE:
        return provider != nullptr ? REASON_QUEUED : REASON_UNKNOWN_PROVIDER;
    case TOKEN_MOVED:
        return REASON_TOKEN_MOVED;
    case TOKEN_DEAD:
        return REASON_TOKEN_RETIRED;
    case STATE_OFF:
        return REASON_SWITCH_OFF;
    default:
        return REASON_NO_TOKEN;
    }
}

static void take_row(void *arg, const str_t *cells, size_t columns)
{
    scan_t *scan = arg;
    arena_t *arena = scan->found.arena;
    const uint64_t owner = cell_u64(cells[COLUMN_OWNER]);
    const uint64_t state = cell_u64(cells[COLUMN_STATE]);
    local_clock_t *clock =
        scan->needs.clocks ? read_clock(scan, owner, cells + columns - 2) : nullptr;

    if (state == STATE_UNMATCHED) {
        return;
    }
    if (state >= STATE_NEWCOMER) {
        sql_join(&scan->newcomers, ",", SQL("?", cells[COLUMN_DEVICE]));
    }
    if (!str_equal(scan->provider_name, cells[COLUMN_PROVIDER])) {
        scan->provider = provider_find(cells[COLUMN_PROVIDER]);
        scan->provider_name = scan->provider != nullptr ? str_from(scan->provider->name)
                                                        : str_copy(arena, cells[COLUMN_PROVIDER]);
    }

    const reason_t reason = hindrance(state % STATE_NEWCOMER, scan->provider);

    *(delivery_t *)buf_reserve(&scan->found, sizeof(delivery_t)) = (delivery_t){
        .owner = owner,
        .device = roster_hash(cells[COLUMN_DEVICE]),
        .token = str_copy(arena, cells[COLUMN_TOKEN]),
        .locale = scan->needs.locale ? str_copy(arena, cells[COLUMN_OPTIONAL]) : STR(""),
        .provider = scan->provider,
        .clock = clock,
        .note = {.reason = reason, .provider = scan->provider_name},
        .phase = reason == REASON_QUEUED ? PHASE_OPEN : PHASE_DECIDED,
    };
    scan->found.len += sizeof(delivery_t);
}

bool scan_devices(scanner_t *scanner, const audience_range_t *range, const sql_t *filter,
                  scan_needs_t needs, size_t expected, deliveries_t *found)
{
    task_t *task = &scanner->batch->task;
    scan_t scan = {.scanner = scanner,
                   .needs = needs,
                   .found.arena = &task->arena,
                   .newcomers = sql_new(&task->arena)};
    sql_t always = sql_new(&task->arena);

    /* A device that does not match can still set its owner's clock, and then has to be read. */
    sql_add(&always, SQL("TRUE"));
    const sql_t *in_column = needs.clocks ? filter : &always;
    const sql_t *in_where = needs.clocks ? &always : filter;

    buf_reserve(&scan.found, (expected + expected / 8) * sizeof(delivery_t));
    const bool ok =
        db_scan(task, take_row, &scan,
                SQL("SELECT d.owner, d.device_id, "
                    "IF(?, IF(d.push_enabled, d.token_state, ?) + IF(d.owned_at > ?, ?, 0), ?), "
                    "d.provider, d.token ? ? FROM ? AND ? ORDER BY ?",
                    in_column, STATE_OFF, needs.newcomers_since, STATE_NEWCOMER, STATE_UNMATCHED,
                    sql_raw(needs.locale ? ", d.locale" : ""),
                    sql_raw(needs.clocks ? ", d.timezone, d.bound_at" : ""), &range->source,
                    in_where, sql_raw(range->owner)));

    finish_owner(&scan);
    *found = (deliveries_t){(delivery_t *)scan.found.ptr, scan.found.len / sizeof(delivery_t),
                            scan.newcomers};
    return ok;
}
