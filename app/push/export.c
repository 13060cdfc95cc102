#include "push/export.h"

#include "base/emit.h"
#include "push/audience/topic.h"
#include "push/device/device.h"
#include "push/preference.h"

bool push_export_user(task_t *task, uint64_t user, buf_t *out)
{
    preference_t preference;
    devices_t devices;
    rows_t topics;

    if (!device_find_by_user(task, user, &devices) || !preference_load(task, user, &preference) ||
        !topic_list(task, user, STR(""), TOPIC_MAX_A_USER, &topics)) {
        return false;
    }

    device_emit_all(out, "devices", devices);
    preference_emit(out, "push_preferences", &preference);
    emit_open(out, "topics", '[');
    for (size_t i = 0; i < topics.count; i++) {
        emit_str(out, nullptr, rows_at(&topics, i)[0]);
    }
    emit_close(out, ']');
    return true;
}
