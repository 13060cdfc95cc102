#include "list/cursor.h"

#include "base/emit.h"
#include "base/pack.h"

static bool refuse(task_t *task)
{
    return FAIL_FIELD(task, PROBLEM_INVALID_CURSOR, "cursor",
                      "the cursor was not given out by this list");
}

void cursor_emit_bytes(buf_t *out, const char *key, str_t list, str_t place)
{
    if (place.len == 0) {
        emit_null(out, key);
        return;
    }
    emit_open(out, key, '"');
    crypto_seal(out, list, place);
    emit_close(out, '"');
}

bool cursor_read_bytes(task_t *task, str_t list, str_t text, str_t *place)
{
    return crypto_unseal(&task->arena, list, text, place) || refuse(task);
}

bool cursor_read_struct(task_t *task, str_t list, str_t text, void *place, size_t size)
{
    str_t bytes;

    if (text.len == 0) {
        return true;
    }
    if (!cursor_read_bytes(task, list, text, &bytes) || bytes.len != size) {
        return refuse(task);
    }
    memcpy(place, bytes.ptr, size);
    return true;
}

void cursor_emit(buf_t *out, const char *key, str_t list, const cursor_t *cursor)
{
    buf_t place = {.arena = out->arena};

    pack_number(&place, cursor->heading);
    pack_number(&place, (uint64_t)cursor->from.time);
    pack_number(&place, cursor->from.id);
    buf_add(&place,
            (str_t){(const char *)cursor->seen, cursor->seen_count * sizeof(*cursor->seen)});
    cursor_emit_bytes(out, key, list, buf_str(&place));
    buf_free(&place);
}

bool cursor_read(task_t *task, str_t list, str_t text, cursor_t *cursor)
{
    unpack_t in = {};

    if (!cursor_read_bytes(task, list, text, &in.rest)) {
        return false;
    }

    const uint64_t heading = unpack_number(&in);

    cursor->heading = (heading_t)heading;
    cursor->from.time = (usec_t)unpack_number(&in);
    cursor->from.id = unpack_number(&in);
    cursor->seen = arena_copy(&task->arena, in.rest.ptr, in.rest.len);
    cursor->seen_count = in.rest.len / sizeof(*cursor->seen);
    return (!in.broken && heading <= HEADING_OLDEST && cursor->seen_count <= CURSOR_MAX_SEEN) ||
           refuse(task);
}
