/* Binding: a device says what it is, what its token is and who uses it. The newest bind wins. */
#pragma once

#include "entity/viewer.h"
#include "push/device/device.h"

/* What the API and the import have in common. A value that is not given stays as it is. */
typedef struct {
    value_t provider;
    value_t token;
    value_t push_enabled;
    value_t platform;
    value_t app_version;
    value_t os_version;
    value_t locale;
    value_t timezone;
    value_t tags;
    value_t bound_at;
} device_values_t;

/* For a struct that starts with device_values_t. */
extern const field_t device_value_fields[];

/* Who asks for a change. */
typedef struct {
    viewer_t viewer;
    str_t token;
    str_t secret;
} device_proof_t;

typedef struct {
    str_t id;
    const device_values_t *values;
    value_t user; /* .id, or 0 for none */

    /* Null for an import, whose rows count as older than any bind unless they have a time. */
    const device_proof_t *proof;
    usec_t import_began; /* before its first row was bound */

    /* The result. A bind that a later one outdates changes nothing, and has no fault. */
    struct {
        problem_kind_t kind;
        const char *field;
        const char *reason;
    } fault;
    device_t device; /* as it now is; its `id` is empty if there is none */
    bool created;
} bind_t;

/* A server key, its user's credential, its current token or its secret. */
bool device_accepts_proof(arena_t *arena, const device_t *device, const device_proof_t *proof);

/* One transaction, in order. A bind with a fault is left out, and the others go on. */
[[nodiscard]] bool device_bind_all(task_t *task, bind_t *binds, size_t count);

/* Commits together with other threads' binds. A fault becomes the task's problem. */
[[nodiscard]] bool device_bind(task_t *task, bind_t *bind);
