#include "push/device/desk.h"

#include "push/tally.h"
#include "store/id.h"

constexpr int PRUNE_BATCH = 500;

desk_t desk_open(task_t *task)
{
    return (desk_t){.task = task,
                    .now = clock_now(),
                    .by_id.arena = &task->arena,
                    .by_token.arena = &task->arena,
                    .moves = sql_new(&task->arena)};
}

static desk_device_t *lay(desk_t *desk, const device_t *device)
{
    desk_device_t *laid = ARENA_NEW(&desk->task->arena, desk_device_t, 1);

    *laid = (desk_device_t){.now = *device, .next = desk->devices};
    desk->devices = laid;
    lookup_put(&desk->by_id, device->id, laid);
    if (device->token.len > 0) {
        lookup_put(&desk->by_token, device->token, laid);
    }
    return laid;
}

bool desk_load(desk_t *desk, query_t condition)
{
    sql_t where = sql_new(&desk->task->arena);
    devices_t found;

    sql_add(&where, condition);
    if (!device_select(desk->task, &found, SQL("? FOR UPDATE", &where))) {
        return false;
    }
    for (size_t i = 0; i < found.count; i++) {
        if (desk_find(desk, found.at[i].id) == nullptr) {
            lay(desk, &found.at[i])->stored = &found.at[i];
        }
    }
    return true;
}

desk_device_t *desk_find(const desk_t *desk, str_t id)
{
    return lookup_get(&desk->by_id, id);
}

desk_device_t *desk_find_token(const desk_t *desk, str_t token)
{
    return lookup_get(&desk->by_token, token);
}

desk_device_t *desk_add(desk_t *desk, str_t id)
{
    desk_device_t *device = lay(desk, &(device_t){.id = id,
                                                  .push_enabled = true,
                                                  .token_state = TOKEN_NONE,
                                                  .owned_at = desk->now,
                                                  .created_at = desk->now});

    device->changed = true;
    return device;
}

static void log_move(desk_t *desk, const desk_device_t *device, move_kind_t kind)
{
    const device_t *stored = device->stored;

    if (stored != nullptr) {
        sql_join(&desk->moves, ",",
                 SQL("(?,?,?,?,?)", stored->owner, desk->now, stored->id, kind,
                     stored->owner % MOVE_SHARDS));
    }
}

void desk_set_user(desk_t *desk, desk_device_t *device, uint64_t user)
{
    if (device->now.user != user) {
        log_move(desk, device, user != 0 ? MOVE_TAKEN : MOVE_SIGNED_OUT);
        device->now.user = user;
        device->now.owner = user; /* 0 gets an id of its own when it is saved */
        device->now.session = 0;
        device->now.owned_at = desk->now;
        device->changed = true;
    }
}

static void drop_token(desk_t *desk, desk_device_t *device, token_state_t state)
{
    if (device->now.token.len > 0) {
        lookup_put(&desk->by_token, device->now.token, nullptr);
    }
    device->now.token = STR("");
    device->now.token_state = state;
    device->now.token_lost_at = desk->now;
    device->changed = true;
}

void desk_lose_token(desk_t *desk, desk_device_t *device)
{
    if (device->now.token_state != TOKEN_MOVED) {
        log_move(desk, device, MOVE_TOKEN);
        drop_token(desk, device, TOKEN_MOVED);
    }
}

void desk_set_token(desk_t *desk, desk_device_t *device, str_t token)
{
    if (str_equal(device->now.token, token)) {
        return;
    }

    drop_token(desk, device, TOKEN_NONE);
    if (token.len == 0) {
        return;
    }

    desk_device_t *holder = desk_find_token(desk, token);

    if (holder != nullptr) {
        desk_lose_token(desk, holder);
    }
    device->now.token = token;
    device->now.token_state = TOKEN_LIVE;
    device->now.token_lost_at = 0;
    lookup_put(&desk->by_token, token, device);
}

void desk_delete(desk_t *desk, desk_device_t *device)
{
    log_move(desk, device, MOVE_DELETED);
    drop_token(desk, device, TOKEN_NONE);
    lookup_put(&desk->by_id, device->now.id, nullptr);
    device->deleted = true;
}

typedef struct {
    sql_t removed;  /* device ids */
    sql_t inserted; /* rows */
    sql_t edited;   /* rows whose keys stay as they are */
    int64_t growth;
} writes_t;

/* A row whose keys change is deleted and inserted, so that tokens can trade places. */
static void plan_write(arena_t *arena, const desk_device_t *device, writes_t *writes)
{
    const device_t *stored = device->stored;

    if (stored != nullptr && !device->deleted && stored->owner == device->now.owner &&
        str_equal(stored->token, device->now.token)) {
        device_add_row(arena, &writes->edited, &device->now);
        return;
    }
    if (stored != nullptr) {
        sql_join(&writes->removed, ",", SQL("?", stored->id));
        writes->growth--;
    }
    if (!device->deleted) {
        device_add_row(arena, &writes->inserted, &device->now);
        writes->growth++;
    }
}

static void queue_writes(task_t *task, const writes_t *writes)
{
    if (!sql_is_empty(&writes->removed)) {
        db_queue(task, SQL("DELETE FROM devices WHERE device_id IN (?)", &writes->removed));
    }
    if (!sql_is_empty(&writes->inserted)) {
        db_queue(task, SQL("INSERT INTO devices (?) VALUES ?", sql_raw(device_columns),
                           &writes->inserted));
    }
    if (!sql_is_empty(&writes->edited)) {
        db_queue(task, SQL("INSERT INTO devices (?) VALUES ? ON DUPLICATE KEY UPDATE "
                           "session_id = VALUES(session_id), push_enabled = VALUES(push_enabled), "
                           "provider = VALUES(provider), token_state = VALUES(token_state), "
                           "token_lost_at = VALUES(token_lost_at), platform = VALUES(platform), "
                           "app_version = VALUES(app_version), os_version = VALUES(os_version), "
                           "app_version_key = VALUES(app_version_key), "
                           "os_version_key = VALUES(os_version_key), locale = VALUES(locale), "
                           "timezone = VALUES(timezone), tags = VALUES(tags), "
                           "bound_at = VALUES(bound_at), owned_at = VALUES(owned_at)",
                           sql_raw(device_columns), &writes->edited));
    }
    tally_add(task, TALLY_DEVICES, crypto_random_below(UINT64_MAX), writes->growth);
}

/* Oldest first, so that the rows of an import get rising owners and are appended to the table. */
static void reverse_devices(desk_t *desk)
{
    desk_device_t *rest = desk->devices;

    for (desk->devices = nullptr; rest != nullptr;) {
        desk_device_t *device = rest;

        rest = device->next;
        device->next = desk->devices;
        desk->devices = device;
    }
}

bool desk_save(desk_t *desk)
{
    task_t *task = desk->task;
    arena_t *arena = &task->arena;
    writes_t writes = {sql_new(arena), sql_new(arena), sql_new(arena), 0};

    reverse_devices(desk);
    for (desk_device_t *device = desk->devices; device != nullptr; device = device->next) {
        if (device->now.owner == 0 && !id_next(task, &device->now.owner)) {
            return false;
        }
        if (device->changed) {
            plan_write(arena, device, &writes);
        }
    }

    if (!sql_is_empty(&desk->moves)) {
        db_queue(task, SQL("INSERT IGNORE INTO device_moves (owner, moved_at, device_id, kind, "
                           "shard) VALUES ?",
                           &desk->moves));
    }
    queue_writes(task, &writes);
    return true;
}

bool desk_prune_moves(task_t *task, usec_t before, bool *more)
{
    uint64_t deleted = 0;
    const bool ok = db_exec(task, &deleted,
                            SQL("DELETE FROM device_moves WHERE shard IN (?) "
                                "AND moved_at < ? LIMIT ?",
                                ids_below(&task->arena, MOVE_SHARDS), before, PRUNE_BATCH));

    *more |= deleted == PRUNE_BATCH;
    return ok;
}
