#include "cache/pin.h"

struct pin {
    const struct pin *next;
    const cache_kind_t *kind;
    uint64_t id;
    str_t value;
};

void pin_put(task_t *task, const cache_kind_t *kind, uint64_t id, str_t value)
{
    const struct pin pin = {task->pins, kind, id, str_copy(&task->arena, value)};

    task->pins = arena_copy(&task->arena, &pin, sizeof(pin));
}

bool pin_get(task_t *task, const cache_kind_t *kind, uint64_t id, str_t *value)
{
    for (const struct pin *pin = task->pins; pin != nullptr; pin = pin->next) {
        if (pin->kind == kind && pin->id == id) {
            *value = str_copy(&task->arena, pin->value);
            return true;
        }
    }
    return false;
}
