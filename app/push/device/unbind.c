#include "push/device/unbind.h"

#include "base/emit.h"
#include "push/device/desk.h"
#include "push/report.h"

typedef struct {
    str_t id;
    const device_proof_t *proof;
} deletion_t;

static bool delete_one(task_t *task, void *arg)
{
    const deletion_t *deletion = arg;
    desk_t desk = desk_open(task);

    if (!desk_load(&desk, SQL("device_id = ?", deletion->id))) {
        return false;
    }
    if (desk.devices == nullptr) {
        return true;
    }
    if (!device_accepts_proof(&task->arena, &desk.devices->now, deletion->proof)) {
        return FAIL(task, PROBLEM_FORBIDDEN,
                    "the device's secret or current token, or its user's credential, is required");
    }
    desk_delete(&desk, desk.devices);
    return desk_save(&desk);
}

bool device_delete(task_t *task, str_t id, const device_proof_t *proof)
{
    return txn_run(task, delete_one, &(deletion_t){id, proof});
}

static bool sign_out(task_t *task, void *arg)
{
    const viewer_t *ended = arg;
    desk_t desk = desk_open(task);

    if (!desk_load(&desk, SQL("owner = ? AND session_id = ?", ended->user, ended->session))) {
        return false;
    }
    for (desk_device_t *device = desk.devices; device != nullptr; device = device->next) {
        desk_set_user(&desk, device, 0);
    }
    return desk_save(&desk);
}

bool device_end_session(task_t *task, uint64_t user, uint64_t session)
{
    return session == 0 || txn_run(task, sign_out, &(viewer_t){.user = user, .session = session});
}

static bool delete_all_of(task_t *task, void *arg)
{
    const uint64_t user = *(const uint64_t *)arg;
    desk_t desk = desk_open(task);

    if (!desk_load(&desk, SQL("owner = ?", user))) {
        return false;
    }
    for (desk_device_t *device = desk.devices; device != nullptr; device = device->next) {
        desk_delete(&desk, device);
    }
    return desk_save(&desk) &&
           db_exec(task, nullptr, SQL("DELETE FROM device_moves WHERE owner = ?", user));
}

bool device_forget_user(task_t *task, uint64_t user)
{
    return txn_run(task, delete_all_of, &user);
}

typedef struct {
    const dead_token_t *tokens;
    size_t count;
    size_t retired;
} retirement_t;

/* Vendors give their times in milliseconds. */
static bool is_dead(const device_t *device, const dead_token_t *dead)
{
    return device->token_state == TOKEN_LIVE &&
           device->bound_at / MILLISECOND <= dead->dead_since / MILLISECOND &&
           (dead->provider.len == 0 || str_equal(dead->provider, device->provider));
}

static void report_dead(buf_t *events, const device_t *device, str_t reason)
{
    emit_open(events, nullptr, '{');
    emit_text(events, "type", "token.dead");
    emit_str(events, "device_id", device->id);
    emit_id(events, "user", device->user);
    emit_str(events, "provider", device->provider);
    emit_str(events, "token", device->token);
    emit_str_or_null(events, "reason", reason);
    emit_close(events, '}');
}

static bool retire(task_t *task, void *arg)
{
    retirement_t *all = arg;
    desk_t desk = desk_open(task);
    sql_t keys = sql_new(&task->arena);
    buf_t events = {.arena = &task->arena};

    for (size_t i = 0; i < all->count; i++) {
        const str_t key = device_token_key(&task->arena, all->tokens[i].token);

        sql_join(&keys, ",", SQL("?", key));
    }
    if (!desk_load(&desk, SQL("token_key IN (?)", &keys))) {
        return false;
    }

    all->retired = 0;
    for (size_t i = 0; i < all->count; i++) {
        desk_device_t *device = desk_find_token(&desk, all->tokens[i].token);

        if (device != nullptr && is_dead(&device->now, &all->tokens[i])) {
            device->now.token_state = TOKEN_DEAD;
            device->now.token_lost_at =
                MAX(device->now.bound_at, MIN(all->tokens[i].dead_since, desk.now));
            device->changed = true;
            all->retired++;
            report_dead(&events, &device->now, all->tokens[i].reason);
        }
    }
    return desk_save(&desk) && report_add(task, buf_str(&events));
}

bool device_retire_tokens(task_t *task, const dead_token_t *tokens, size_t count, size_t *retired)
{
    retirement_t all = {.tokens = tokens, .count = count};
    const bool ok = count == 0 || txn_run(task, retire, &all);

    if (retired != nullptr) {
        *retired = all.retired;
    }
    return ok;
}
