/*
 * A desk: the devices that one transaction has locked, changed in memory and then written back in a
 * fixed number of statements. Every write to a device's owner or token goes over a desk.
 */
#pragma once

#include "push/device/device.h"
#include "push/lookup.h"

/* Stored in device_moves. */
typedef enum {
    MOVE_TOKEN,
    MOVE_SIGNED_OUT,
    MOVE_TAKEN,
    MOVE_DELETED,
} move_kind_t;

constexpr int MOVE_SHARDS = 8; /* of the index by age */

typedef struct desk_device {
    device_t now;
    const device_t *stored; /* or null if it is new */
    bool changed;
    bool deleted;
    struct desk_device *next;
} desk_device_t;

typedef struct {
    task_t *task;
    usec_t now;
    lookup_t by_id;
    lookup_t by_token;
    desk_device_t *devices;
    sql_t moves;
} desk_t;

/* Inside a transaction. */
desk_t desk_open(task_t *task);

/* Locks the devices that match `condition` and lays them on the desk. */
[[nodiscard]] bool desk_load(desk_t *desk, query_t condition);

/* These see only what was loaded or added. Null if there is none. */
desk_device_t *desk_find(const desk_t *desk, str_t id);
desk_device_t *desk_find_token(const desk_t *desk, str_t token);

/* A device with no user and no token. */
desk_device_t *desk_add(desk_t *desk, str_t id);

/* User 0 signs out. */
void desk_set_user(desk_t *desk, desk_device_t *device, uint64_t user);

/* Takes the token from the device that has it, which must have been loaded. Empty for none. */
void desk_set_token(desk_t *desk, desk_device_t *device, str_t token);

/* Leaves the device as one whose token has moved to another. */
void desk_lose_token(desk_t *desk, desk_device_t *device);

void desk_delete(desk_t *desk, desk_device_t *device);

/* PROBLEM_TAKEN means that another transaction added one of the ids or tokens meanwhile. */
[[nodiscard]] bool desk_save(desk_t *desk);

/* Deletes a bounded number of moves older than `before`. */
[[nodiscard]] bool desk_prune_moves(task_t *task, usec_t before, bool *more);
