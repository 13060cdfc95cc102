#include "list/export.h"

#include <inttypes.h>

#include "base/emit.h"
#include "entity/relation.h"
#include "entity/report.h"
#include "list/cursor.h"

constexpr int PAGE_SIZE = 200;

/* Timelines that only an export reads. */
#define UNCACHED(table_name, index_name, owner_column) \
    &(const timeline_t){.table = (table_name),         \
                        .index = (index_name),         \
                        .owner = (owner_column),       \
                        .time = "created_at",          \
                        .id = "id"}

typedef struct {
    const char *kind;
    const timeline_t *timeline;
    const entity_t *entity; /* shown whole; null where the row is a tie to something else */
} section_t;

static const section_t sections[] = {
    {"item", UNCACHED("items", "by_author", "author_id"), &item_entity},
    {"comment", &authored_comments_timeline, &comment_entity},
    {"group", UNCACHED("user_groups", "by_owner", "owner_id"), &group_entity},
    {"report", UNCACHED("reports", "by_reporter", "reporter_id"), &report_entity},
    {"follow", &follows.by_actor, nullptr},
    {"like", &likes.by_actor, nullptr},
    {"membership", &members.by_actor, nullptr},
    {"block", &blocks.by_actor, nullptr},
    {"mute", &mutes.by_actor, nullptr},
};

static const field_t row_fields[] = {
    {FIELD_NAMED("kind", TEXT), .doc = "`item`, `comment`, `group`, `report`, `follow`, `like`, "
                                       "`membership`, `block` or `mute`."},
    {FIELD_NAMED("id", ID),
     .doc = "Of the entity, or of what was followed, liked, joined, blocked or muted."},
    {FIELD_NAMED("created_at", TIME)},
    {FIELD_NAMED("fields", JSON), .flags = FIELD_OPTIONAL, .doc = "The entity's own."},
    {},
};

const shape_t export_row_shape = {.name = "ExportRow", .parts = {row_fields}};

typedef struct {
    uint64_t section;
    entry_t after;
} place_t;

static bool emit_slice(task_t *task, const section_t *section, const slice_t *slice, buf_t *out)
{
    const void **entities = section->entity != nullptr
                                ? entity_get_all(task, section->entity, slice_ids(task, slice))
                                : nullptr;

    if (section->entity != nullptr && entities == nullptr) {
        return false;
    }
    for (size_t i = 0; i < slice->count; i++) {
        emit_open(out, nullptr, '{');
        emit_text(out, "kind", section->kind);
        emit_id(out, "id", slice->entries[i].id);
        emit_time(out, "created_at", slice->entries[i].time);
        if (entities != nullptr && entities[i] != nullptr) {
            emit_open(out, "fields", '{');
            emit_raw(out, nullptr, ((const entity_head_t *)entities[i])->json);
            emit_close(out, '}');
        }
        emit_close(out, '}');
    }
    return true;
}

static bool emit_rows(task_t *task, uint64_t user, place_t *place, buf_t *out)
{
    for (uint32_t room = PAGE_SIZE; room > 0 && place->section < COUNT_OF(sections);) {
        const section_t *section = &sections[place->section];
        slice_t slice;

        if (!timeline_read_uncached(task, section->timeline, IDS_ONE(user),
                                    &(span_t){place->after, 1, room}, &slice) ||
            !emit_slice(task, section, &slice, out)) {
            return false;
        }
        room -= (uint32_t)slice.count;
        *place = slice.ended ? (place_t){.section = place->section + 1}
                             : (place_t){place->section, slice.reached};
    }
    return true;
}

bool export_emit(task_t *task, uint64_t user, str_t cursor, buf_t *out)
{
    const str_t name = str_printf(&task->arena, "export %" PRIu64, user);
    place_t place = {};

    if (!cursor_read_struct(task, name, cursor, &place, sizeof(place))) {
        return false;
    }

    emit_open(out, "data", '[');
    if (!emit_rows(task, user, &place, out)) {
        return false;
    }
    emit_close(out, ']');
    cursor_emit_bytes(out, "next", name,
                      place.section < COUNT_OF(sections) ? STR_OF(place) : STR(""));
    emit_null(out, "newer");
    return true;
}
