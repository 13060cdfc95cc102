#include "push/roster.h"

#include <endian.h>

typedef struct {
    note_t note;
    bool named;
    uint64_t last_owner;
    buf_t entries;
} group_t;

roster_entry_t roster_token_entry(str_t token)
{
    const uint64_t hash = roster_hash(token);

    return (roster_entry_t){
        .owner = (uint64_t)1 << 60 | hash >> 32, .tag = (uint32_t)hash, .name = token};
}

static bool belongs(const group_t *group, const note_t *note, bool named)
{
    const note_t *own = &group->note;

    return own->reason == note->reason && own->charged_day == note->charged_day &&
           own->status == note->status && group->named == named &&
           str_equal(own->provider, note->provider) && str_equal(own->detail, note->detail);
}

static group_t *find_group(roster_t *roster, const note_t *note, bool named)
{
    group_t *groups = (group_t *)roster->groups.ptr;
    const size_t count = roster->groups.len / sizeof(group_t);

    if (count > 0 && belongs(&groups[roster->latest], note, named)) {
        return &groups[roster->latest];
    }
    for (roster->latest = 0; roster->latest < count; roster->latest++) {
        if (belongs(&groups[roster->latest], note, named)) {
            return &groups[roster->latest];
        }
    }

    const group_t group = {.note = *note, .named = named, .entries.arena = roster->groups.arena};

    buf_add(&roster->groups, STR_OF(group));
    return (group_t *)roster->groups.ptr + count;
}

void roster_add(roster_t *roster, const note_t *note, const roster_entry_t *entry)
{
    group_t *group = find_group(roster, note, entry->name.len > 0);
    const uint32_t tag = htole32(entry->tag);

    /* A step back wraps around, and is merely long. */
    pack_number(&group->entries, entry->owner - group->last_owner);
    buf_add(&group->entries, STR_OF(tag));
    if (group->named) {
        pack_bytes(&group->entries, entry->name);
    }
    group->last_owner = entry->owner;
    roster->count++;
}

str_t roster_pack(const roster_t *roster)
{
    const group_t *groups = (const group_t *)roster->groups.ptr;
    buf_t out = {.arena = roster->groups.arena};

    for (size_t i = 0; i < roster->groups.len / sizeof(group_t); i++) {
        const note_t *note = &groups[i].note;

        pack_number(&out, note->reason);
        pack_number(&out, note->charged_day);
        pack_number(&out, note->status);
        pack_bytes(&out, note->provider);
        pack_bytes(&out, note->detail);
        pack_number(&out, groups[i].named);
        pack_bytes(&out, buf_str(&groups[i].entries));
    }
    return buf_str(&out);
}

static bool open_group(roster_reader_t *reader)
{
    unpack_t *in = &reader->rest;
    const uint64_t reason = unpack_number(in);

    reader->note.reason = reason < REASON_COUNT ? (reason_t)reason : REASON_QUEUED;
    reader->note.charged_day = (uint32_t)unpack_number(in);
    reader->note.status = (uint16_t)unpack_number(in);
    reader->note.provider = unpack_bytes(in);
    reader->note.detail = unpack_bytes(in);
    reader->named = unpack_number(in) != 0;
    reader->group = (unpack_t){.rest = unpack_bytes(in)};
    reader->entry = (roster_entry_t){};
    return !in->broken && reason < REASON_COUNT;
}

bool roster_next(roster_reader_t *reader)
{
    unpack_t *in = &reader->group;
    uint32_t tag = 0;

    if (!unpack_has_more(in) && !(unpack_has_more(&reader->rest) && open_group(reader))) {
        return false;
    }

    reader->entry.owner += unpack_number(in);
    if (in->broken || in->rest.len < sizeof(tag)) {
        return false;
    }
    memcpy(&tag, in->rest.ptr, sizeof(tag));
    in->rest = (str_t){in->rest.ptr + sizeof(tag), in->rest.len - sizeof(tag)};
    reader->entry.tag = le32toh(tag);
    if (reader->named) {
        reader->entry.name = unpack_bytes(in);
    }
    return !in->broken;
}
