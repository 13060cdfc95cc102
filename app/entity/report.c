#include "entity/report.h"

#include "entity/user_ref.h"
#include "entity/visibility.h"
#include "store/id.h"

constexpr int REASON_MAX = 1000;
constexpr int CLEAR_BATCH = 200;

/* The numbers are stored. */
typedef enum {
    ABOUT_USER,
    ABOUT_ITEM,
    ABOUT_COMMENT,
} report_kind_t;

const char *const report_state_names[] = {"open", "upheld", "dismissed", nullptr};

static const char *const kind_names[] = {"user", "item", "comment", nullptr};

const field_t report_fields[] = {
    {FIELD_NAMED("id", ID), .flags = FIELD_UNKEPT},
    {FIELD_NAMED("reporter", ID), .flags = FIELD_UNKEPT, .column = "reporter_id"},
    {FIELD_NAMED("kind", CHOICE), .flags = FIELD_UNKEPT, .choices = kind_names},
    {FIELD_NAMED("subject", ID), .flags = FIELD_UNKEPT, .column = "subject_id",
     .doc = "The user, item or comment."},
    {FIELD_NAMED("reason", TEXT), .flags = FIELD_UNKEPT},
    {FIELD_NAMED("state", CHOICE), .flags = FIELD_UNKEPT, .choices = report_state_names,
     .column = "state - 1"},
    {FIELD_NAMED("created_at", TIME), .flags = FIELD_UNKEPT},
    {},
};

const entity_t report_entity = {
    .table = "reports",
    .fields = report_fields,
    .size = sizeof(entity_head_t),
    .cache = {ENTITY_CACHE(report_entity, "report")},
};

const timeline_t report_queue = {
    .table = "reports",
    .index = "by_state",
    .owner = "state",
    .time = "created_at",
    .id = "id",
    TIMELINE_CACHES(report_queue, "report queue"),
};

static const field_t create_inputs[] = {
    {FIELD(report_input_t, user, TEXT), .check = user_ref_check,
     .doc = "Give one of user, item and comment."},
    {FIELD(report_input_t, item, ID)},
    {FIELD(report_input_t, comment, ID)},
    {FIELD(report_input_t, reason, TEXT), .max = REASON_MAX},
    {},
};

const shape_t report_create_shape = {
    .name = "NewReport", .size = sizeof(report_input_t), .parts = {create_inputs}};

typedef struct {
    uint64_t id;
    uint64_t reporter;
    report_kind_t kind;
    uint64_t subject;
    str_t reason;
    report_state_t state;
    ids_t made;
} write_t;

static void outdate(task_t *task, uint64_t id)
{
    entity_outdate(task, &report_entity, id);
    for (uint64_t state = REPORT_OPEN; state <= REPORT_DISMISSED; state++) {
        timeline_outdate(task, &report_queue, state);
    }
}

/* The author of the item, or of the item that the comment is on. 0 if there is none. */
static bool find_author(task_t *task, const write_t *write, uint64_t *author)
{
    const comment_t *comment =
        write->kind == ABOUT_COMMENT ? entity_get(task, &comment_entity, write->subject) : nullptr;

    if (write->kind == ABOUT_COMMENT && comment == nullptr) {
        return false;
    }

    const item_t *item =
        entity_get(task, &item_entity, comment != nullptr ? comment->item_id : write->subject);

    *author = item != nullptr ? item->author_id : 0;
    return item != nullptr || task_excuse(task, PROBLEM_NOT_FOUND);
}

/* People often block first and report after, so neither a block nor the end of a follow hides. */
static bool find_subject(task_t *task, const viewer_t *viewer, const report_input_t *input,
                         write_t *write)
{
    uint64_t author = 0;
    sight_t sight;

    if (input->user.given + input->item.given + input->comment.given != 1) {
        return FAIL_FIELD(task, PROBLEM_MISSING_FIELD, "item",
                          "give one of user, item and comment");
    }
    if (input->user.given) {
        write->kind = ABOUT_USER;
        return user_ref_resolve(task, viewer, input->user.text, false, &write->subject);
    }

    write->kind = input->item.given ? ABOUT_ITEM : ABOUT_COMMENT;
    write->subject = input->item.given ? input->item.id : input->comment.id;
    if (!sight_open(task, viewer, &sight) || !find_author(task, write, &author)) {
        return false;
    }

    sight.circle.blocked = (ids_t){};
    sight.circle.unlisted_blockers_of = 0;
    sight.circle.following = (ids_t){.at = &author, .count = 1};
    if (input->item.given) {
        const seen_item_t *seen = see_items(task, &sight, IDS_ONE(write->subject));

        return seen != nullptr && (seen->item != nullptr || entity_not_found(task, &item_entity));
    }

    const seen_comment_t *seen = see_comments(task, &sight, IDS_ONE(write->subject));

    return seen != nullptr && (seen->comment != nullptr || entity_not_found(task, &comment_entity));
}

static bool create(task_t *task, void *arg)
{
    write_t *write = arg;

    if (entity_lock(task, &user_entity, write->reporter) == nullptr ||
        !db_select_ids(task, &write->made,
                       SQL("SELECT id FROM reports FORCE INDEX (by_subject) "
                           "WHERE subject_id = ? AND reporter_id = ? AND state = ?",
                           write->subject, write->reporter, REPORT_OPEN))) {
        return false;
    }

    if (write->made.count == 0) {
        db_queue(task,
                 SQL("INSERT INTO reports (id, reporter_id, kind, subject_id, reason, created_at) "
                     "VALUES (?, ?, ?, ?, ?, ?)",
                     write->id, write->reporter, write->kind, write->subject, write->reason,
                     txn_now(task)));
        outdate(task, write->id);
        ids_add(&task->arena, &write->made, write->id);
    }
    return true;
}

bool report_create(task_t *task, const viewer_t *viewer, const report_input_t *input, uint64_t *id)
{
    write_t write = {.reporter = viewer->user, .reason = input->reason.text};

    if (!find_subject(task, viewer, input, &write) || !id_next(task, &write.id) ||
        !txn_once(task, create, &write, &write.made)) {
        return false;
    }
    *id = write.made.at[0];
    return true;
}

static bool set_state(task_t *task, void *arg)
{
    const write_t *write = arg;

    db_queue(task, SQL("UPDATE reports SET state = ? WHERE id = ?", write->state, write->id));
    outdate(task, write->id);
    return entity_lock(task, &report_entity, write->id) != nullptr;
}

bool report_set_state(task_t *task, uint64_t id, report_state_t state)
{
    return txn_run(task, set_state, &(write_t){.id = id, .state = state});
}

bool report_clear_reporter(task_t *task, uint64_t reporter, bool *more)
{
    ids_t ids;

    if (!db_select_ids(
            task, &ids,
            SQL("SELECT id FROM reports WHERE reporter_id = ? LIMIT ?", reporter, CLEAR_BATCH))) {
        return false;
    }

    db_queue(task, SQL("DELETE FROM reports WHERE id IN (?)", ids));
    for (size_t i = 0; i < ids.count; i++) {
        outdate(task, ids.at[i]);
    }
    *more = ids.count > 0;
    return true;
}
