/*
 * Devices in batches, in the manner of entity/bulk.h.
 *
 * A row never replaces a later bind of its device or its token, and without `bound_at` it counts as
 * older than any bind that has a time. Such a row is passed over, which is no fault.
 */
#pragma once

#include "entity/bulk.h"
#include "push/device/bind.h"

typedef struct {
    device_values_t values;
    value_t device_id;
    value_t user; /* an external id; null for none */
} device_row_t;

extern const shape_t device_row_shape;

/* Sets each `user.id`, which bulk_put_devices() needs. Rows can go through this in any order. */
[[nodiscard]] bool bulk_find_device_users(task_t *task, void *rows, size_t count);

[[nodiscard]] bool bulk_put_devices(task_t *task, const void *rows, size_t count,
                                    row_fault_t *faults);
