/* A device: one installation of the app, with its push token and its user, if it has them. */
#pragma once

#include "base/field.h"
#include "store/txn.h"

constexpr int DEVICE_MAX_ID = 128;      /* bytes */
constexpr int DEVICE_MAX_A_USER = 1000; /* that a client can bind, and that are looked up at once */

/* Stored. */
typedef enum {
    TOKEN_LIVE,
    TOKEN_NONE,
    TOKEN_MOVED, /* to another device */
    TOKEN_DEAD,
} token_state_t;

/* A text that is not known is empty. */
typedef struct {
    str_t id;
    uint64_t owner; /* the user, or an id of its own */
    uint64_t user;
    uint64_t session;
    bool push_enabled;
    str_t provider;
    str_t token;
    token_state_t token_state;
    usec_t token_lost_at;
    str_t platform;
    str_t app_version;
    str_t os_version;
    str_t locale;
    str_t timezone;
    str_t tags; /* a word set */
    usec_t bound_at;
    usec_t owned_at;
    usec_t created_at;
} device_t;

typedef struct {
    device_t *at;
    size_t count;
} devices_t;

/* For field_t's `check`. */
const char *device_id_check(str_t id);

/* What the table finds a normalised token by. */
str_t device_token_key(arena_t *arena, str_t token);

/* `condition` is what follows WHERE. */
[[nodiscard]] bool device_select(task_t *task, devices_t *found, query_t condition);

[[nodiscard]] bool device_find(task_t *task, str_t id, devices_t *found);
[[nodiscard]] bool device_find_by_user(task_t *task, uint64_t user, devices_t *found);
[[nodiscard]] bool device_page_by_user(task_t *task, uint64_t user, str_t after_id, size_t limit,
                                       devices_t *found);
[[nodiscard]] bool device_find_by_token(task_t *task, str_t token, devices_t *found);

/* The columns of INSERT, and one row for its VALUES. */
extern const char device_columns[];
void device_add_row(arena_t *arena, sql_t *rows, const device_t *device);

/* What the device's first bind returns, and later proves the right to change it. */
str_t device_secret(arena_t *arena, const device_t *device);

extern const field_t device_fields[];

/* Adds the members of `device_fields` to an open object. */
void device_emit_members(buf_t *out, const device_t *device);

void device_emit(buf_t *out, const device_t *device);
void device_emit_all(buf_t *out, const char *key, devices_t devices);
