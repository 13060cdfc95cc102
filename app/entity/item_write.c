#include "entity/item_write.h"

#include "entity/attachment.h"
#include "entity/events.h"
#include "entity/item_state.h"
#include "entity/posting.h"
#include "entity/visibility.h"
#include "entity/word_filter.h"
#include "store/combiner.h"
#include "store/id.h"

/* So that a full batch stays within every server's limit for a statement. */
constexpr size_t SHARED_BODY_MAX = 16 * KIB;

#define TITLE_INPUT FIELD(item_input_t, title, TEXT), .min = 1, .max = TITLE_MAX, .column = "title"

static const field_t create_inputs[] = {
    {TITLE_INPUT, .flags = FIELD_PROSE | FIELD_REQUIRED},
    {FIELD(item_input_t, group, ID), .flags = FIELD_NULLABLE, .doc = "A group to post it in."},
    {},
};

static const field_t edit_inputs[] = {
    {TITLE_INPUT, .flags = FIELD_PROSE},
    {},
};

static const field_t shared_inputs[] = {
    {FIELD(item_input_t, body, TEXT), .flags = FIELD_PROSE | FIELD_NULLABLE, .max = ITEM_BODY_MAX,
     .column = "body"},
    {FIELD(item_input_t, media, ID), .flags = FIELD_NULLABLE, .column = "media_id",
     .doc = "One of the author's uploads. The item is not published before it is ready."},
    {FIELD(item_input_t, cover, ID), .flags = FIELD_NULLABLE, .column = "cover_id",
     .doc = "The same for an image, which is shown in place of the media's thumbnail."},
    {FIELD(item_input_t, url, TEXT), .flags = FIELD_NULLABLE, .max = URL_MAX, .check = url_check,
     .column = "url", .doc = "Where it plays, if it is hosted elsewhere."},
    {FIELD(item_input_t, visibility, CHOICE), .choices = item_visibility_names,
     .doc = "By default `group` in a private group, else `public`. An item of a private group is "
            "never seen outside it."},
    {FIELD(item_input_t, live, BOOL), .column = "live", .doc = "It is on air now."},
    {FIELD(item_input_t, draft, BOOL), .doc = "Keeps it unpublished; false publishes a draft."},
    {FIELD(item_input_t, publish_at, TIME), .flags = FIELD_NULLABLE,
     .doc = "Publishes it at that time; null turns a scheduled item back into a draft."},
    {FIELD(item_input_t, notify, BOOL), .column = "notify",
     .doc = "False publishes it without a push."},
    {CUSTOM_INPUT(item_input_t)},
    {},
};

const shape_t item_create_shape = {
    .name = "NewItem",
    .size = sizeof(item_input_t),
    .parts = {create_inputs, shared_inputs},
};

const shape_t item_edit_shape = {
    .name = "ItemChanges",
    .size = sizeof(item_input_t),
    .parts = {edit_inputs, shared_inputs},
};

typedef struct {
    const viewer_t *viewer;
    const item_input_t *input;
    uint64_t id;
    item_t item; /* as it was written */
    task_t *owner;
} write_t;

static bool check_input(task_t *task, const shape_t *shape, const item_input_t *input)
{
    if (input->draft.flag && value_is_set(&input->publish_at)) {
        return FAIL_FIELD(task, PROBLEM_INVALID_FIELD, "publish_at",
                          "a draft cannot have publish_at");
    }
    return word_filter_check(task, shape, input);
}

static bool choose_visibility(task_t *task, const item_input_t *input, item_t *item)
{
    if (!input->visibility.given) {
        return true;
    }
    item->visibility = (item_visibility_t)input->visibility.number;
    return item->visibility != VISIBILITY_GROUP || item->group_id != 0 ||
           FAIL_FIELD(task, PROBLEM_INVALID_FIELD, "visibility", "the item is in no group");
}

static bool choose_attachments(task_t *task, const item_input_t *input, item_t *item)
{
    const item_t before = *item;

    item->media_id = input->media.given ? input->media.id : item->media_id;
    item->cover_id = input->cover.given ? input->cover.id : item->cover_id;
    return attachment_change(task, &before, item);
}

/* For an item that is not published yet. `draft_by_default` holds if the input names no state. */
static bool choose_state(task_t *task, const item_input_t *input, item_t *item,
                         bool draft_by_default)
{
    if (input->publish_at.given) {
        item->publish_at = input->publish_at.time;
    }

    if (input->draft.given ? input->draft.flag
                           : draft_by_default && !value_is_set(&input->publish_at)) {
        item->state = ITEM_DRAFT;
        item->publish_at = 0;
    } else if (item->publish_at > txn_now(task)) {
        item->state = ITEM_SCHEDULED;
        chore_add(task, &item_release_chore, item->id, item->publish_at);
    } else {
        return item_publish(task, item);
    }
    return true;
}

static bool enter_group(task_t *task, const viewer_t *viewer, item_t *item)
{
    const group_t *group = entity_lock(task, &group_entity, item->group_id);

    if (group == nullptr || see_group(task, viewer, group->id) == nullptr ||
        !item_check_group(task, item)) {
        return task->problem.kind == PROBLEM_NOT_FOUND
                   ? FAIL_FIELD(task, PROBLEM_NOT_FOUND, "group", "%s", task->problem.detail)
                   : false;
    }
    item->visibility = item_usual_visibility(group);
    return true;
}

static bool make_item(task_t *task, write_t *write)
{
    const item_input_t *input = write->input;
    item_t *item = &write->item;

    *item =
        (item_t){.id = write->id, .author_id = write->viewer->user, .group_id = input->group.id};
    if ((item->group_id != 0 && !enter_group(task, write->viewer, item)) ||
        !choose_visibility(task, input, item) || !choose_attachments(task, input, item)) {
        return false;
    }
    item->created_at = txn_now(task);
    entity_outdate(task, &item_entity, item->id);
    entity_outdate(task, &item_counts_entity, item->id);
    return choose_state(task, input, item, false);
}

static void queue_rows(task_t *task, void *const *writes, size_t count)
{
    const sql_t columns = entity_columns(task, &item_create_shape);
    item_t *items = ARENA_NEW(&task->arena, item_t, count);
    sql_t rows = sql_new(&task->arena);

    for (size_t i = 0; i < count; i++) {
        const write_t *write = writes[i];
        const sql_t given = entity_values(task, &item_create_shape, write->input);
        const item_t *item = &write->item;

        items[i] = *item;
        sql_join(&rows, ",",
                 SQL("(? ?,?,?,?,?,?,?,?,?)", &given, item->id, item->author_id, item->group_id,
                     item_title_key(&task->arena, write->input->title.text), item->visibility,
                     item->state, item->publish_at, item->published_at, item->created_at));
    }
    db_queue(task,
             SQL("INSERT INTO items (? id, author_id, group_id, title_key, visibility, state, "
                 "publish_at, published_at, created_at) VALUES ?",
                 &columns, &rows));
    posting_add(task, items, count);
}

static bool create_all(task_t *task, void *const *writes, size_t count)
{
    task_t *owners[COMBINER_MAX_BATCH];
    ids_t authors = {};
    ids_t ids = {};

    for (size_t i = 0; i < count; i++) {
        const write_t *write = writes[i];

        owners[i] = write->owner;
        ids_add(&task->arena, &authors, write->viewer->user);
        ids_add(&task->arena, &ids, write->id);
    }

    bool ok = entity_lock_present(task, &user_entity, authors);

    for (size_t i = 0; ok && i < count; i++) {
        ok = make_item(task, writes[i]);
    }
    if (!ok) {
        return false;
    }
    queue_rows(task, writes, count);
    return entity_pin_new(task, &item_entity, &item_counts_entity, ids, owners);
}

/* Any other is long, or takes locks of its own and may be refused under them. */
static bool is_plain(const item_input_t *input)
{
    return input->group.id == 0 && input->media.id == 0 && input->cover.id == 0 &&
           input->visibility.number != VISIBILITY_GROUP && input->body.text.len <= SHARED_BODY_MAX;
}

bool item_create(task_t *task, const viewer_t *viewer, const item_input_t *input, uint64_t *id)
{
    static combiner_t combiner = COMBINER(.body = create_all);
    const usec_t began = clock_now();
    write_t write = {.viewer = viewer, .input = input, .owner = task};

    if (!check_input(task, &item_create_shape, input) || !id_next(task, id)) {
        return false;
    }
    write.id = *id;
    return (is_plain(input) ? combiner_once(task, &combiner, &write, id)
                            : combiner_once_alone(task, &combiner, &write, id)) &&
           item_retime_if_late(task, &write.item, began);
}

static bool edit_published(task_t *task, const item_input_t *input, const item_t *item,
                           sql_t *changes)
{
    if (input->draft.flag || input->publish_at.time > clock_now()) {
        return FAIL_FIELD(task, PROBLEM_CONFLICT, input->draft.flag ? "draft" : "publish_at",
                          "the item was already published");
    }
    if (input->title.given || input->body.given) {
        sql_join(changes, ", ", SQL("edited_at = ?", clock_now()));
    }
    if (input->live.given && input->live.flag != item->live) {
        event_record(task, (event_t){.type = item->live ? EVENT_LIVE_ENDED : EVENT_LIVE_STARTED,
                                     .actor = item->author_id,
                                     .subject = item->id});
    }
    return true;
}

static bool edit(task_t *task, void *arg)
{
    write_t *write = arg;
    const item_input_t *input = write->input;
    sql_t changes = entity_assignments(task, &item_edit_shape, input);
    item_t *item = &write->item;

    if (!item_lock(task, write->id, item)) {
        return false;
    }

    const item_t before = *item;
    const bool was_published = item->state == ITEM_PUBLISHED || item->state == ITEM_REMOVED;
    const bool stays_draft = item->state == ITEM_DRAFT || input->publish_at.null;

    if (!choose_visibility(task, input, item) || !choose_attachments(task, input, item) ||
        !(was_published ? edit_published(task, input, item, &changes)
                        : choose_state(task, input, item, stays_draft))) {
        return false;
    }
    if (item->state != ITEM_DRAFT && !viewer_is_server(write->viewer) &&
        !item_check_group(task, item)) {
        return false;
    }
    if (input->title.given) {
        sql_join(&changes, ", ",
                 SQL("title_key = ?", item_title_key(&task->arena, input->title.text)));
    }

    item_move(task, &before, item);
    entity_update(task, &item_entity, item->id, &changes);
    return true;
}

bool item_edit(task_t *task, const viewer_t *viewer, uint64_t id, const item_input_t *input)
{
    const usec_t began = clock_now();
    write_t write = {.viewer = viewer, .input = input, .id = id};
    const seen_item_t *seen = see_item(task, viewer, id);

    return seen != nullptr && require_owner(task, viewer, seen->item->author_id) &&
           check_input(task, &item_edit_shape, input) && txn_run(task, edit, &write) &&
           item_retime_if_late(task, &write.item, began);
}
