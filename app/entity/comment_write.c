#include "entity/comment_write.h"

#include "entity/counter.h"
#include "entity/events.h"
#include "entity/visibility.h"
#include "entity/word_filter.h"
#include "store/combiner.h"
#include "store/id.h"

constexpr int COMMENT_BODY_MAX = 10000;
constexpr int CLEAR_BATCH = 200;

#define BODY_INPUT \
    FIELD(comment_input_t, body, TEXT), .min = 1, .max = COMMENT_BODY_MAX, .column = "body"

static const field_t create_inputs[] = {
    {BODY_INPUT, .flags = FIELD_PROSE | FIELD_REQUIRED},
    {FIELD(comment_input_t, parent, ID), .flags = FIELD_NULLABLE,
     .doc = "The comment that it answers."},
    {CUSTOM_INPUT(comment_input_t)},
    {},
};

static const field_t edit_inputs[] = {
    {BODY_INPUT, .flags = FIELD_PROSE},
    {CUSTOM_INPUT(comment_input_t)},
    {},
};

const shape_t comment_create_shape = {
    .name = "NewComment", .size = sizeof(comment_input_t), .parts = {create_inputs}};
const shape_t comment_edit_shape = {
    .name = "CommentChanges", .size = sizeof(comment_input_t), .parts = {edit_inputs}};

static const counter_t comment_count = {&item_counts_entity, "comment_count"};
static const counter_t reply_count = {&comment_counts_entity, "reply_count"};

/* Everything that follows from comments coming or going, but for their own rows. */
static void account_for(task_t *task, const comment_t *comments, size_t count, event_type_t event)
{
    const int64_t step = event == EVENT_COMMENTED ? 1 : -1;
    ids_t items = {};
    ids_t threads = {};

    for (const comment_t *comment = comments; comment < comments + count; comment++) {
        ids_add(&task->arena, &items, comment->item_id);
        if (comment->parent_id != 0) {
            ids_add(&task->arena, &threads, comment->thread_id);
        }
        entity_outdate(task, &comment_entity, comment->id);
        entity_outdate(task, &comment_counts_entity, comment->id);
        timeline_outdate(task, &thread_timeline, comment->thread_id);
        timeline_outdate(task, &authored_comments_timeline, comment->author_id);
        event_record(task, (event_t){.type = event,
                                     .actor = comment->author_id,
                                     .subject = comment->id,
                                     .detail = comment->item_id});
    }
    counter_add(task, &comment_count, items, step);
    counter_add(task, &reply_count, threads, step);
}

typedef struct {
    const comment_input_t *input;
    comment_t comment;
    const viewer_t *viewer;
    task_t *owner;
} write_t;

static bool load_items(task_t *task, void *const *writes, size_t count)
{
    ids_t items = {};

    for (size_t i = 0; i < count; i++) {
        ids_add(&task->arena, &items, ((const write_t *)writes[i])->comment.item_id);
    }
    return see_items(task, &server_sight, items) != nullptr;
}

static bool find_thread(task_t *task, void *write)
{
    const viewer_t *viewer = ((write_t *)write)->viewer;
    comment_t *comment = &((write_t *)write)->comment;

    if (see_item(task, viewer, comment->item_id) == nullptr) {
        return false;
    }
    if (comment->parent_id == 0) {
        comment->thread_id = comment->item_id;
        return true;
    }

    const seen_comment_t *parent = see_comment(task, viewer, comment->parent_id);

    if (parent == nullptr && task->problem.kind != PROBLEM_NOT_FOUND) {
        return false;
    }
    if (parent == nullptr || parent->item->id != comment->item_id) {
        return FAIL_FIELD(task, PROBLEM_NOT_FOUND, "parent", "the item has no such comment");
    }
    comment->thread_id =
        parent->comment->parent_id != 0 ? parent->comment->thread_id : comment->parent_id;
    return true;
}

/* The locks keep the authors, items and threads from being deleted under the new comments. */
static bool lock_places(task_t *task, const comment_t *comments, size_t count)
{
    ids_t authors = {};
    ids_t items = {};
    ids_t threads = {};

    for (const comment_t *comment = comments; comment < comments + count; comment++) {
        ids_add(&task->arena, &authors, comment->author_id);
        ids_add(&task->arena, &items, comment->item_id);
        if (comment->parent_id != 0) {
            ids_add(&task->arena, &threads, comment->thread_id);
        }
    }
    return entity_lock_present(task, &user_entity, authors) &&
           entity_lock_present(task, &item_entity, items) &&
           entity_lock_present(task, &comment_entity, threads);
}

static bool create_all(task_t *task, void *const *writes, size_t count)
{
    comment_t comments[COMBINER_MAX_BATCH] = {};
    task_t *owners[COMBINER_MAX_BATCH];
    sql_t rows = sql_new(&task->arena);
    ids_t ids = {};

    for (size_t i = 0; i < count; i++) {
        comments[i] = ((const write_t *)writes[i])->comment;
        owners[i] = ((const write_t *)writes[i])->owner;
        ids_add(&task->arena, &ids, comments[i].id);
    }
    if (!lock_places(task, comments, count)) {
        return false;
    }

    for (size_t i = 0; i < count; i++) {
        const comment_input_t *input = ((const write_t *)writes[i])->input;
        const comment_t *comment = &comments[i];

        sql_join(&rows, ",",
                 SQL("(?,?,?,?,?,?,?,?)", comment->id, comment->item_id, comment->thread_id,
                     comment->parent_id, comment->author_id, input->body.text,
                     sql_or_null(input->custom.text), txn_now(task)));
    }
    db_queue(task, SQL("INSERT INTO comments (id, item_id, thread_id, parent_id, author_id, body, "
                       "custom, created_at) VALUES ?",
                       &rows));
    account_for(task, comments, count, EVENT_COMMENTED);
    return entity_pin_new(task, &comment_entity, &comment_counts_entity, ids, owners);
}

bool comment_create(task_t *task, const viewer_t *viewer, uint64_t item,
                    const comment_input_t *input, uint64_t *id)
{
    static combiner_t combiner =
        COMBINER(.look_ahead = load_items, .admit = find_thread, .body = create_all);
    write_t write = {
        .input = input,
        .comment = {.item_id = item, .parent_id = input->parent.id, .author_id = viewer->user},
        .viewer = viewer,
        .owner = task};

    /* The circle is loaded here, where it holds up nobody else. */
    if (!sight_open(task, viewer, &(sight_t){}) ||
        !word_filter_check(task, &comment_create_shape, input) || !id_next(task, id)) {
        return false;
    }
    write.comment.id = *id;
    return combiner_once(task, &combiner, &write, id);
}

static bool edit(task_t *task, void *arg)
{
    const write_t *write = arg;
    sql_t changes = entity_assignments(task, &comment_edit_shape, write->input);

    if (write->input->body.given) {
        sql_join(&changes, ", ", SQL("edited_at = ?", clock_now()));
    }
    entity_update(task, &comment_entity, write->comment.id, &changes);
    return true;
}

bool comment_edit(task_t *task, const viewer_t *viewer, uint64_t id, const comment_input_t *input)
{
    const seen_comment_t *seen = see_comment(task, viewer, id);

    return seen != nullptr && require_owner(task, viewer, seen->comment->author_id) &&
           word_filter_check(task, &comment_edit_shape, input) &&
           txn_run(task, edit, &(write_t){.input = input, .comment.id = id});
}

/* Deletes a bounded number of the comments whose `column` has one of these values. */
static bool clear(task_t *task, const char *column, ids_t values, bool *more)
{
    ids_t ids = {};
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT id, item_id, thread_id, parent_id, author_id, reply_count "
                       "FROM comments WHERE ? IN (?) LIMIT ? FOR UPDATE",
                       sql_raw(column), values, CLEAR_BATCH))) {
        return false;
    }

    comment_t *comments = ARENA_NEW(&task->arena, comment_t, rows.count);

    for (size_t i = 0; i < rows.count; i++) {
        const str_t *cells = rows_at(&rows, i);

        comments[i] = (comment_t){.id = cell_u64(cells[0]),
                                  .item_id = cell_u64(cells[1]),
                                  .thread_id = cell_u64(cells[2]),
                                  .parent_id = cell_u64(cells[3]),
                                  .author_id = cell_u64(cells[4])};
        ids_add(&task->arena, &ids, comments[i].id);
        if (cell_u64(cells[5]) > 0) {
            chore_add(task, &thread_purge_chore, comments[i].id, clock_now());
        }
    }

    *more = rows.count > 0;
    if (*more) {
        db_queue(task, SQL("DELETE FROM comments WHERE id IN (?)", ids));
        account_for(task, comments, rows.count, EVENT_COMMENT_DELETED);
    }
    return true;
}

static bool clear_thread(task_t *task, uint64_t top, bool *more)
{
    return clear(task, "thread_id", IDS_ONE(top), more);
}

const chore_kind_t thread_purge_chore = {
    .name = "purge_thread", .lease = 20 * SECOND, .transaction = clear_thread};

/* Users may delete what they wrote even where they can no longer see it. */
static bool check_may_delete(task_t *task, const viewer_t *viewer, const comment_t *comment)
{
    if (viewer_owns(viewer, comment->author_id)) {
        return true;
    }

    const item_t *item = entity_get(task, &item_entity, comment->item_id);

    return item != nullptr &&
           (item->author_id == viewer->user || (see_comment(task, viewer, comment->id) != nullptr &&
                                                require_owner(task, viewer, comment->author_id)));
}

/* The first batch of replies goes at once, which for most threads makes the counts final. */
static bool delete_one(task_t *task, const viewer_t *viewer, uint64_t id)
{
    const comment_t *comment = entity_get(task, &comment_entity, id);

    if (comment == nullptr || !check_may_delete(task, viewer, comment)) {
        return false;
    }
    entity_queue_lock(task, &item_entity, IDS_ONE(comment->item_id));
    return clear_thread(task, id, &(bool){}) && clear(task, "id", IDS_ONE(id), &(bool){});
}

bool comment_delete(task_t *task, const viewer_t *viewer, uint64_t id)
{
    return entity_delete_once(task, viewer, id, delete_one);
}

bool comment_clear_items(task_t *task, ids_t items, bool *more)
{
    return clear(task, "item_id", items, more);
}

bool comment_clear_author(task_t *task, uint64_t author, bool *more)
{
    return clear(task, "author_id", IDS_ONE(author), more);
}
