#include "push/device_import.h"

#include "entity/alias.h"
#include "entity/user_ref.h"

static const field_t own_fields[] = {
    {FIELD(device_row_t, device_id, TEXT), .flags = FIELD_REQUIRED, .check = device_id_check},
    {FIELD(device_row_t, user, TEXT), .flags = FIELD_NULLABLE, .check = external_id_check},
    {},
};

const shape_t device_row_shape = {.size = sizeof(device_row_t),
                                  .parts = {own_fields, device_value_fields}};

bool bulk_find_device_users(task_t *task, void *rows, size_t count)
{
    device_row_t *devices = rows;
    str_t *names = ARENA_NEW(&task->arena, str_t, count);
    uint64_t *users = ARENA_NEW(&task->arena, uint64_t, count);
    size_t named = 0;

    for (size_t i = 0; i < count; i++) {
        if (value_is_set(&devices[i].user)) {
            names[named++] = devices[i].user.text;
        }
    }
    if (!alias_ensure_users(task, names, named, users)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        devices[i].user.id = value_is_set(&devices[i].user) ? *users++ : 0;
    }
    return true;
}

bool bulk_put_devices(task_t *task, const void *rows, size_t count, row_fault_t *faults)
{
    static usec_t began; /* a process makes one import */
    const device_row_t *devices = rows;
    bind_t *binds = ARENA_NEW(&task->arena, bind_t, count);

    began = began != 0 ? began : clock_now();
    for (size_t i = 0; i < count; i++) {
        binds[i] = (bind_t){.id = devices[i].device_id.text,
                            .values = &devices[i].values,
                            .user = devices[i].user,
                            .import_began = began};
    }
    if (!device_bind_all(task, binds, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (binds[i].fault.kind != PROBLEM_NONE) {
            faults[i] = (row_fault_t){binds[i].fault.field, binds[i].fault.reason};
        }
    }
    return true;
}
