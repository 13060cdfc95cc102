#include "push/device/device.h"

#include "base/emit.h"
#include "base/encode.h"
#include "push/device/trait.h"
#include "push/provider/provider.h"
#include "push/word.h"

constexpr int TOKEN_KEY_SIZE = 16;
constexpr int SECRET_SIZE = 24;

#define READ_COLUMNS                                                                       \
    "device_id, owner, user_id, session_id, push_enabled, provider, token, token_state, "  \
    "token_lost_at, platform, app_version, os_version, locale, timezone, tags, bound_at, " \
    "owned_at, created_at"

const char device_columns[] = READ_COLUMNS ", token_key, app_version_key, os_version_key";

const char *device_id_check(str_t id)
{
    bool ok = id.len > 0 && id.len <= DEVICE_MAX_ID;

    for (size_t i = 0; ok && i < id.len; i++) {
        ok = id.ptr[i] >= ' ' && id.ptr[i] <= '~';
    }
    return ok ? nullptr : "1 to 128 printable ASCII characters";
}

str_t device_token_key(arena_t *arena, str_t token)
{
    const digest_t digest = crypto_sha256(token);

    return str_copy(arena, (str_t){(const char *)digest.bytes, TOKEN_KEY_SIZE});
}

static device_t read_row(const str_t *cell)
{
    device_t device = {.id = *cell++};

    device.owner = cell_u64(*cell++);
    device.user = cell_u64(*cell++);
    device.session = cell_u64(*cell++);
    device.push_enabled = cell_u64(*cell++) != 0;
    device.provider = *cell++;
    device.token = *cell++;
    device.token_state = (token_state_t)cell_u64(*cell++);
    device.token_lost_at = cell_i64(*cell++);
    device.platform = *cell++;
    device.app_version = *cell++;
    device.os_version = *cell++;
    device.locale = *cell++;
    device.timezone = *cell++;
    device.tags = *cell++;
    device.bound_at = cell_i64(*cell++);
    device.owned_at = cell_i64(*cell++);
    device.created_at = cell_i64(*cell);
    return device;
}

void device_add_row(arena_t *arena, sql_t *rows, const device_t *device)
{
    sql_join(rows, ",",
             SQL("(?,?,?,?,?,?,?,?,?,", device->id, device->owner, device->user, device->session,
                 device->push_enabled, device->provider, device->token, device->token_state,
                 device->token_lost_at));
    sql_add(rows, SQL("?,?,?,?,?,?,?,?,?,", device->platform, device->app_version,
                      device->os_version, device->locale, device->timezone, device->tags,
                      device->bound_at, device->owned_at, device->created_at));

    const str_t token_key =
        device->token.len > 0 ? device_token_key(arena, device->token) : STR("");
    const str_t app_key = trait_version_key(arena, device->app_version);
    const str_t os_key = trait_version_key(arena, device->os_version);

    sql_add(rows, SQL("?,?,?)", sql_or_null(token_key), sql_or_null(app_key), sql_or_null(os_key)));
}

bool device_select(task_t *task, devices_t *found, query_t condition)
{
    sql_t where = sql_new(&task->arena);
    rows_t rows;

    sql_add(&where, condition);
    if (!db_select(task, &rows, SQL("SELECT " READ_COLUMNS " FROM devices WHERE ?", &where))) {
        return false;
    }

    *found = (devices_t){ARENA_NEW(&task->arena, device_t, rows.count), rows.count};
    for (size_t i = 0; i < rows.count; i++) {
        found->at[i] = read_row(rows_at(&rows, i));
    }
    return true;
}

bool device_find(task_t *task, str_t id, devices_t *found)
{
    return device_select(task, found, SQL("device_id = ?", id));
}

bool device_find_by_user(task_t *task, uint64_t user, devices_t *found)
{
    return device_page_by_user(task, user, STR(""), DEVICE_MAX_A_USER, found);
}

bool device_page_by_user(task_t *task, uint64_t user, str_t after_id, size_t limit,
                         devices_t *found)
{
    return device_select(
        task, found,
        SQL("owner = ? AND device_id > ? AND user_id = ? ORDER BY device_id LIMIT ?", user,
            after_id, user, limit));
}

bool device_find_by_token(task_t *task, str_t token, devices_t *found)
{
    arena_t *arena = &task->arena;

    return device_select(task, found, SQL("token_key = ?", device_token_key(arena, token))) &&
           (found->count > 0 ||
            device_select(task, found,
                          SQL("token_key = ?",
                              device_token_key(arena, provider_respell_token(arena, token)))));
}

/* Nothing is stored. A device that is deleted and bound again has another `created_at`. */
str_t device_secret(arena_t *arena, const device_t *device)
{
    buf_t subject = {.arena = arena};
    buf_t secret = {.arena = arena};

    buf_add_i64(&subject, device->created_at);
    buf_add_char(&subject, ' ');
    buf_add(&subject, device->id);

    const digest_t digest = crypto_sign(STR("device secret"), buf_str(&subject));

    encode_base64url(&secret, (str_t){(const char *)digest.bytes, SECRET_SIZE});
    return buf_str(&secret);
}

static const char *const token_state_names[] = {"live", "none", "moved", "dead", nullptr};

const field_t device_fields[] = {
    {FIELD_NAMED("device_id", TEXT)},
    {FIELD_NAMED("user", ID), .flags = FIELD_NULLABLE},
    {FIELD_NAMED("provider", TEXT), .flags = FIELD_NULLABLE},
    {FIELD_NAMED("token", TEXT), .flags = FIELD_NULLABLE | FIELD_SECRET},
    {FIELD_NAMED("token_state", CHOICE), .choices = token_state_names,
     .doc = "`moved` means that another device bound the token."},
    {FIELD_NAMED("push_enabled", BOOL)},
    {FIELD_NAMED("reachable", BOOL),
     .doc = "Push is on, the token is live, and the settings have its provider."},
    {FIELD_NAMED("platform", TEXT), .flags = FIELD_NULLABLE},
    {FIELD_NAMED("app_version", TEXT), .flags = FIELD_NULLABLE},
    {FIELD_NAMED("os_version", TEXT), .flags = FIELD_NULLABLE},
    {FIELD_NAMED("locale", TEXT), .flags = FIELD_NULLABLE},
    {FIELD_NAMED("timezone", TEXT), .flags = FIELD_NULLABLE},
    {FIELD_NAMED("tags", TEXT), .flags = FIELD_LIST},
    {FIELD_NAMED("bound_at", TIME), .flags = FIELD_NULLABLE,
     .doc = "Its latest bind. Null if it was imported without a time."},
    {FIELD_NAMED("created_at", TIME)},
    {},
};

void device_emit_members(buf_t *out, const device_t *device)
{
    emit_str(out, "device_id", device->id);
    emit_id(out, "user", device->user);
    emit_str_or_null(out, "provider", device->provider);
    emit_str_or_null(out, "token", device->token);
    emit_text(out, "token_state", token_state_names[device->token_state]);
    emit_bool(out, "push_enabled", device->push_enabled);
    emit_bool(out, "reachable",
              device->push_enabled && device->token_state == TOKEN_LIVE &&
                  provider_find(device->provider) != nullptr);
    emit_str_or_null(out, "platform", device->platform);
    emit_str_or_null(out, "app_version", device->app_version);
    emit_str_or_null(out, "os_version", device->os_version);
    emit_str_or_null(out, "locale", device->locale);
    emit_str_or_null(out, "timezone", device->timezone);
    word_set_emit(out, "tags", device->tags);
    emit_time(out, "bound_at", device->bound_at);
    emit_time(out, "created_at", device->created_at);
}

void device_emit(buf_t *out, const device_t *device)
{
    emit_open(out, nullptr, '{');
    device_emit_members(out, device);
    emit_close(out, '}');
}

void device_emit_all(buf_t *out, const char *key, devices_t devices)
{
    emit_open(out, key, '[');
    for (size_t i = 0; i < devices.count; i++) {
        device_emit(out, &devices.at[i]);
    }
    emit_close(out, ']');
}
