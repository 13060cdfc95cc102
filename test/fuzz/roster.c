/* The packed form of slices and the ledger. */
#include "fuzz.h"

#include "push/roster.h"

const str_t seeds[] = {
    SEED("\x08\x90\x4e\0\4apns\0\0\x0a\7tag1\1tag2"),
    SEED("\6\0\xad\3\3fcm\4busy\1\x0b\x09tag1\5token\0\0\0\0\0\0\5\1tag3"),
    {},
};

/* A sum, because packing gathers the entries of one note. */
static uint64_t fingerprint(const roster_reader_t *reader)
{
    const note_t *note = &reader->note;
    const uint64_t numbers[] = {note->reason, note->charged_day, note->status, reader->entry.owner,
                                reader->entry.tag};

    return str_hash(
        STR_OF(numbers),
        str_hash(note->provider, str_hash(note->detail, str_hash(reader->entry.name, 0))));
}

static void check(task_t *task, str_t input)
{
    roster_t roster = {.groups.arena = &task->arena};
    uint64_t sum = 0;
    size_t count = 0;

    for (roster_reader_t reader = {.rest.rest = input}; roster_next(&reader);) {
        ENSURE(reader.note.reason < REASON_COUNT && lies_within(reader.entry.name, input));
        ENSURE(lies_within(reader.note.provider, input) && lies_within(reader.note.detail, input));
        roster_add(&roster, &reader.note, &reader.entry);
        sum += fingerprint(&reader);
    }
    for (roster_reader_t reader = {.rest.rest = roster_pack(&roster)}; roster_next(&reader);) {
        sum -= fingerprint(&reader);
        count++;
    }
    ENSURE(count == roster.count && sum == 0);
}
