/* Cursors: as a client makes them up, and as any bytes under a right seal. */
#include "fuzz.h"

#include "base/emit.h"
#include "list/cursor.h"

#define LIST STR("feed 7")

const str_t seeds[] = {
    SEED("\x00\x80\x80\xf9\xc0\xc1\xc4\x82\x03\x2a"),
    SEED("\x01\xff\xff\xff\xff\xff\xff\xff\xff\x7f\x01markMARK"),
    SEED("AAAAAAAAAAAAAAAAAAAAAAAAAAAA-_=="),
    {},
};

static str_t emitted(task_t *task, const cursor_t *cursor)
{
    buf_t json = {.arena = &task->arena};

    cursor_emit(&json, nullptr, LIST, cursor);

    str_t text = buf_str(&json);

    str_cut(&text, '"');
    return str_cut(&text, '"');
}

static void check(task_t *task, str_t input)
{
    buf_t sealed = {.arena = &task->arena};
    cursor_t cursor;
    cursor_t again;
    str_t place;

    if (!cursor_read(task, STR("a list that gave none out"), input, &cursor)) {
        ensure_refused(task);
    } else {
        ENSURE(!"a forged cursor was taken");
    }

    crypto_seal(&sealed, LIST, input);
    ENSURE(cursor_read_bytes(task, LIST, buf_str(&sealed), &place) && str_equal(place, input));
    ENSURE(!cursor_read_bytes(task, STR("feed 8"), buf_str(&sealed), &place));
    ENSURE(cursor_read_struct(task, LIST, buf_str(&sealed), &(entry_t){}, sizeof(entry_t)) ==
           (input.len == sizeof(entry_t)));
    if (!cursor_read(task, LIST, buf_str(&sealed), &cursor)) {
        ensure_refused(task);
        return;
    }

    ENSURE(cursor.heading <= HEADING_OLDEST && cursor.seen_count <= CURSOR_MAX_SEEN);
    ENSURE(cursor_read(task, LIST, emitted(task, &cursor), &again));
    ENSURE(again.heading == cursor.heading && again.from.time == cursor.from.time &&
           again.from.id == cursor.from.id && again.seen_count == cursor.seen_count);
    ENSURE(memcmp(again.seen, cursor.seen, cursor.seen_count * sizeof(*cursor.seen)) == 0);
}
