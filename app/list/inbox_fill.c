/* Keeps inboxes in step with follows, likes and comments, in a few statements a batch. */
#include <stdlib.h>

#include "entity/events.h"
#include "list/inbox.h"
#include "store/chore.h"
#include "store/id.h"

/* An unread row stops gathering after this long, so that new attention comes to the top again. */
constexpr usec_t GATHER_TIME = 6 * HOUR;

constexpr int ROWS_A_PURGE = 10;

/* Something that a user did, as an event names it. */
typedef struct {
    uint64_t actor;
    uint64_t cause; /* the user followed, the item liked, or the comment */
    notice_kind_t kind;
    usec_t time;
    bool stands; /* it is still so */
    bool noted;  /* an inbox has it */
} deed_t;

/* A deed on its way to one inbox. */
typedef struct {
    uint64_t user;
    notice_kind_t kind;
    uint64_t item;
    const deed_t *deed;
    uint64_t row;  /* that is open for it, or 0 */
    size_t filled; /* of that row */
} delivery_t;

typedef struct {
    task_t *task;
    deed_t *deeds; /* sorted and distinct */
    size_t deed_count;
    delivery_t *deliveries;
    size_t delivery_count;
    ids_t shrunk_rows;
} batch_t;

static int compare_deeds(const void *left, const void *right)
{
    const deed_t *a = left;
    const deed_t *b = right;

    return a->actor != b->actor ? COMPARE(a->actor, b->actor) : COMPARE(a->cause, b->cause);
}

static int compare_deliveries(const void *left, const void *right)
{
    const delivery_t *a = left;
    const delivery_t *b = right;

    return a->user != b->user   ? COMPARE(a->user, b->user)
           : a->kind != b->kind ? COMPARE(a->kind, b->kind)
                                : COMPARE(a->item, b->item);
}

static bool kind_of(const event_t *event, notice_kind_t *kind)
{
    switch (event->type) {
    case EVENT_FOLLOWED:
    case EVENT_UNFOLLOWED:
        *kind = NOTICE_FOLLOW;
        return true;
    case EVENT_LIKED:
    case EVENT_UNLIKED:
        *kind = NOTICE_LIKE;
        return true;
    default:
        *kind = NOTICE_COMMENT;
        return event->type == EVENT_COMMENTED || event->type == EVENT_COMMENT_DELETED;
    }
}

static void gather_deeds(batch_t *batch, const event_t *events, size_t count)
{
    deed_t *all = batch->deeds = ARENA_NEW(&batch->task->arena, deed_t, count);
    size_t found = 0;

    for (const event_t *event = events; event < events + count; event++) {
        all[found] = (deed_t){.actor = event->actor, .cause = event->subject, .time = event->time};
        found += kind_of(event, &all[found].kind);
    }

    qsort(all, found, sizeof(deed_t), compare_deeds);
    for (size_t i = 0; i < found; i++) {
        if (i == 0 || compare_deeds(&all[i], &all[i - 1]) != 0) {
            batch->deeds[batch->deed_count++] = all[i];
        }
    }
}

/* A row of the look-up is a deed that stands, or with a third column a notice of one. */
static void note_state(void *arg, const str_t *cells, size_t columns)
{
    batch_t *batch = arg;
    deed_t *deed = bsearch(&(deed_t){.actor = cell_u64(cells[0]), .cause = cell_u64(cells[1])},
                           batch->deeds, batch->deed_count, sizeof(deed_t), compare_deeds);

    if (columns == 2) {
        deed->stands = true;
        return;
    }

    deed->noted = true;
    if (!deed->stands) {
        ids_add(&batch->task->arena, &batch->shrunk_rows, cell_u64(cells[2]));
    }
}

/* Events come in any order, so only the present state says whether a notice belongs. */
static bool look_up_state(batch_t *batch)
{
    static const char *const sources[] = {
        [NOTICE_FOLLOW] = "actor, target FROM follows FORCE INDEX (PRIMARY) WHERE (target, actor)",
        [NOTICE_LIKE] = "actor, target FROM likes FORCE INDEX (PRIMARY) WHERE (target, actor)",
        [NOTICE_COMMENT] =
            "author_id, id FROM comments FORCE INDEX (PRIMARY) WHERE (id, author_id)",
    };
    arena_t *arena = &batch->task->arena;
    sql_t of_kind[] = {[NOTICE_FOLLOW] = sql_new(arena),
                       [NOTICE_LIKE] = sql_new(arena),
                       [NOTICE_COMMENT] = sql_new(arena)};
    sql_t notices = sql_new(arena);
    sql_t standing = sql_new(arena);

    for (const deed_t *deed = batch->deeds; deed < batch->deeds + batch->deed_count; deed++) {
        sql_join(&of_kind[deed->kind], ",", SQL("(?,?)", deed->cause, deed->actor));
        sql_join(&notices, ",", SQL("(?,?)", deed->actor, deed->cause));
    }
    for (size_t kind = 0; kind < COUNT_OF(of_kind); kind++) {
        if (!sql_is_empty(&of_kind[kind])) {
            sql_add(&standing, SQL("SELECT ? IN (?);", sql_raw(sources[kind]), &of_kind[kind]));
        }
    }
    return db_scan(batch->task, note_state, batch,
                   SQL("? SELECT actor, cause, row_id FROM inbox_notices FORCE INDEX (PRIMARY) "
                       "WHERE (actor, cause) IN (?)",
                       &standing, &notices));
}

static void drop_empty_rows(task_t *task, const rows_t *empty)
{
    for (size_t i = 0; i < empty->count; i++) {
        db_queue(task, SQL("DELETE FROM inbox_rows WHERE id = ?", cell_u64(rows_at(empty, i)[0])));
        timeline_outdate(task, &inbox_timeline, cell_u64(rows_at(empty, i)[1]));
    }
}

static bool withdraw_undone(const batch_t *batch)
{
    task_t *task = batch->task;
    sql_t undone = sql_new(&task->arena);
    rows_t empty;

    for (const deed_t *deed = batch->deeds; deed < batch->deeds + batch->deed_count; deed++) {
        if (deed->noted && !deed->stands) {
            sql_join(&undone, " OR ", SQL("(actor = ? AND cause = ?)", deed->actor, deed->cause));
        }
    }
    if (sql_is_empty(&undone)) {
        return true;
    }

    db_queue(task, SQL("DELETE FROM inbox_notices WHERE ?", &undone));
    for (size_t i = 0; i < batch->shrunk_rows.count; i++) {
        inbox_outdate_row(task, batch->shrunk_rows.at[i]);
    }
    if (!db_select(task, &empty,
                   SQL("SELECT id, user_id FROM inbox_rows r WHERE id IN (?) AND "
                       "(SELECT 1 FROM inbox_notices n WHERE n.row_id = r.id LIMIT 1) IS NULL",
                       batch->shrunk_rows))) {
        return false;
    }
    drop_empty_rows(task, &empty);
    return true;
}

static void deliver(batch_t *batch, const deed_t *deed, uint64_t user, notice_kind_t kind,
                    uint64_t item)
{
    if (user != deed->actor) {
        batch->deliveries[batch->delivery_count++] =
            (delivery_t){.user = user, .kind = kind, .item = item, .deed = deed};
    }
}

static void address(batch_t *batch, const deed_t *deed, const item_t *item, const comment_t *parent)
{
    if (deed->kind == NOTICE_FOLLOW) {
        deliver(batch, deed, deed->cause, NOTICE_FOLLOW, 0);
    }
    if (item != nullptr && parent != nullptr) {
        deliver(batch, deed, parent->author_id, NOTICE_REPLY, item->id);
    }
    if (item != nullptr && (parent == nullptr || parent->author_id != item->author_id)) {
        deliver(batch, deed, item->author_id, deed->kind, item->id);
    }
}

static bool is_new(const deed_t *deed)
{
    return deed->stands && !deed->noted;
}

static bool address_new_deeds(batch_t *batch)
{
    task_t *task = batch->task;
    const deed_t *deeds = batch->deeds;
    ids_t comment_ids = {};
    ids_t parent_ids = {};
    ids_t item_ids = {};

    for (size_t i = 0; i < batch->deed_count; i++) {
        ids_add(&task->arena, &comment_ids,
                is_new(&deeds[i]) && deeds[i].kind == NOTICE_COMMENT ? deeds[i].cause : 0);
    }

    const void **comments = entity_get_all(task, &comment_entity, comment_ids);

    for (size_t i = 0; comments != nullptr && i < batch->deed_count; i++) {
        const comment_t *comment = comments[i];
        const uint64_t liked =
            is_new(&deeds[i]) && deeds[i].kind == NOTICE_LIKE ? deeds[i].cause : 0;

        ids_add(&task->arena, &parent_ids, comment != nullptr ? comment->parent_id : 0);
        ids_add(&task->arena, &item_ids, comment != nullptr ? comment->item_id : liked);
    }

    const void **parents =
        comments != nullptr ? entity_get_all(task, &comment_entity, parent_ids) : nullptr;
    const void **items =
        parents != nullptr ? entity_get_all(task, &item_entity, item_ids) : nullptr;

    batch->deliveries = ARENA_NEW(&task->arena, delivery_t, 2 * batch->deed_count);
    for (size_t i = 0; items != nullptr && i < batch->deed_count; i++) {
        if (is_new(&deeds[i])) {
            address(batch, &deeds[i], items[i], parents[i]);
        }
    }
    qsort(batch->deliveries, batch->delivery_count, sizeof(delivery_t), compare_deliveries);
    return items != nullptr;
}

static bool starts_subject(const batch_t *batch, const delivery_t *delivery)
{
    return delivery == batch->deliveries || compare_deliveries(delivery - 1, delivery) != 0;
}

static void note_open_row(void *arg, const str_t *cells, size_t)
{
    const batch_t *batch = arg;
    const delivery_t key = {.user = cell_u64(cells[0]),
                            .kind = (notice_kind_t)cell_u64(cells[1]),
                            .item = cell_u64(cells[2])};
    delivery_t *first =
        bsearch(&key, batch->deliveries, batch->delivery_count, sizeof(key), compare_deliveries);

    while (!starts_subject(batch, first)) {
        first--;
    }
    first->row = cell_u64(cells[3]);
    first->filled = cell_u64(cells[4]);
}

/* Puts the newest row of each subject, if it is unread, on the subject's first delivery. */
static bool find_open_rows(batch_t *batch)
{
    sql_t subjects = sql_new(&batch->task->arena);
    const usec_t since = clock_now() - GATHER_TIME;

    for (const delivery_t *each = batch->deliveries;
         each < batch->deliveries + batch->delivery_count; each++) {
        if (starts_subject(batch, each)) {
            sql_join(&subjects, ",", SQL("(?,?,?)", each->user, each->kind, each->item));
        }
    }
    return db_scan(batch->task, note_open_row, batch,
                   SQL("SELECT r.user_id, r.kind, r.item_id, r.id, "
                       "(SELECT COUNT(*) FROM inbox_notices n WHERE n.row_id = r.id) "
                       "FROM (SELECT user_id, kind, item_id, MAX(created_at) AS created_at "
                       "FROM inbox_rows FORCE INDEX (by_subject) "
                       "WHERE (user_id, kind, item_id) IN (?) AND created_at > ? "
                       "GROUP BY user_id, kind, item_id) newest "
                       "JOIN inbox_rows r USING (user_id, kind, item_id, created_at) "
                       "LEFT JOIN inbox_marks m ON m.id = r.user_id WHERE r.created_at > "
                       "COALESCE(m.read_at, 0)",
                       &subjects, since));
}

static bool insert_notices(const batch_t *batch)
{
    task_t *task = batch->task;
    sql_t new_rows = sql_new(&task->arena);
    sql_t notices = sql_new(&task->arena);
    uint64_t row = 0;
    size_t filled = 0;

    for (size_t i = 0; i < batch->delivery_count; i++, filled++) {
        const delivery_t *each = &batch->deliveries[i];

        if (starts_subject(batch, each)) {
            row = each->row;
            filled = each->filled;
        }
        if (row == 0 || filled >= INBOX_ROW_SIZE) {
            if (!id_next(task, &row)) {
                return false;
            }
            filled = 0;
            sql_join(&new_rows, ",",
                     SQL("(?,?,?,?,?)", row, each->user, each->kind, each->item,
                         txn_now(task) + (usec_t)i));
            timeline_outdate(task, &inbox_timeline, each->user);
        }
        sql_join(&notices, ",",
                 SQL("(?,?,?,?)", each->deed->actor, each->deed->cause, row, each->deed->time));
        inbox_outdate_row(task, row);
    }

    if (!sql_is_empty(&new_rows)) {
        db_queue(task,
                 SQL("INSERT INTO inbox_rows (id, user_id, kind, item_id, created_at) VALUES ?",
                     &new_rows));
    }
    db_queue(task, SQL("INSERT INTO inbox_notices (actor, cause, row_id, created_at) VALUES ?",
                       &notices));
    return true;
}

/* Most of a deleted user's notices go with the likes, follows and comments. This takes the rest. */
static bool purge(task_t *task, uint64_t user, bool *more)
{
    ids_t rows;

    if (!db_select_ids(
            task, &rows,
            SQL("SELECT id FROM inbox_rows WHERE user_id = ? LIMIT ?", user, ROWS_A_PURGE))) {
        return false;
    }

    db_queue(task, SQL("DELETE FROM inbox_notices WHERE row_id IN (?)", rows));
    db_queue(task, SQL("DELETE FROM inbox_rows WHERE id IN (?)", rows));
    db_queue(task, SQL("DELETE FROM inbox_marks WHERE id = ?", user));
    *more = rows.count > 0;
    return true;
}

static const chore_kind_t purge_chore = {
    .name = "purge_inbox", .lease = 20 * SECOND, .transaction = purge};

static bool handle_events(task_t *task, const event_t *events, size_t count)
{
    batch_t batch = {.task = task};

    for (size_t i = 0; i < count; i++) {
        if (events[i].type == EVENT_USER_DELETED) {
            chore_add(task, &purge_chore, events[i].subject, clock_now());
        }
    }

    gather_deeds(&batch, events, count);
    return batch.deed_count == 0 ||
           (look_up_state(&batch) && withdraw_undone(&batch) && address_new_deeds(&batch) &&
            (batch.delivery_count == 0 || (find_open_rows(&batch) && insert_notices(&batch))));
}

void inbox_start_worker(void)
{
    static const event_consumer_t consumer = {
        .name = "inbox", .handle = handle_events, .patience = 250 * MILLISECOND};

    event_consume(&consumer);
    chore_work_on(&purge_chore);
}
