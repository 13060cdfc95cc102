#include "entity/item_state.h"

#include "entity/attachment.h"
#include "entity/events.h"
#include "entity/group.h"
#include "entity/posting.h"
#include "entity/user.h"

/* Past TXN_LATEST, with a second for COMMIT itself. Polls look back further than this. */
constexpr usec_t LATE = TXN_LATEST + SECOND;

constexpr int RELEASE_BATCH = 100;

/* An author never changes and a group only goes away, so the cache can say whom to lock. */
static bool lock_owners(task_t *task, ids_t ids)
{
    const void **known = entity_get_all(task, &item_entity, ids);
    ids_t authors = {};
    ids_t groups = {};

    for (size_t i = 0; known != nullptr && i < ids.count; i++) {
        const item_t *item = known[i];

        if (item != nullptr) {
            ids_add(&task->arena, &authors, item->author_id);
        }
        if (item != nullptr && item->group_id != 0) {
            ids_add(&task->arena, &groups, item->group_id);
        }
    }
    entity_queue_lock(task, &user_entity, authors);
    entity_queue_lock(task, &group_entity, groups);
    return known != nullptr;
}

bool item_lock_all(task_t *task, ids_t ids, item_t **items, size_t *count)
{
    const void **locked =
        lock_owners(task, ids) ? entity_lock_all(task, &item_entity, ids) : nullptr;

    *items = ARENA_NEW(&task->arena, item_t, ids.count);
    *count = 0;
    for (size_t i = 0; locked != nullptr && i < ids.count; i++) {
        if (locked[i] != nullptr) {
            (*items)[(*count)++] = *(const item_t *)locked[i];
        }
    }
    return locked != nullptr;
}

bool item_lock(task_t *task, uint64_t id, item_t *item)
{
    item_t *found = nullptr;
    size_t count = 0;

    if (!item_lock_all(task, IDS_ONE(id), &found, &count)) {
        return false;
    }
    if (count == 0) {
        entity_not_found(task, &item_entity);
        return false;
    }
    *item = found[0];
    return true;
}

/* An import does not make its authors members. */
bool item_check_group(task_t *task, const item_t *item)
{
    uint64_t allowed = 0;

    if (item->group_id == 0 || item->imported) {
        return true;
    }
    return db_select_number(
               task, &allowed,
               SQL("SELECT 1 FROM user_groups g JOIN members m ON m.target = g.id AND m.actor = ? "
                   "WHERE g.id = ? AND g.deleted = 0 AND (g.posting = ? OR g.owner_id = m.actor)",
                   item->author_id, item->group_id, POSTING_MEMBERS)) &&
           (allowed != 0 ||
            FAIL_FIELD(task, PROBLEM_FORBIDDEN, "group",
                       "only members post in a group, and in a show only its owner"));
}

void item_move(task_t *task, const item_t *from, const item_t *to)
{
    if (from->state == to->state && from->group_id == to->group_id &&
        from->visibility == to->visibility && from->publish_at == to->publish_at &&
        from->published_at == to->published_at) {
        return;
    }

    posting_remove(task, from, 1);
    posting_add(task, to, 1);
    db_queue(task, SQL("UPDATE items SET state = ?, group_id = ?, visibility = ?, publish_at = ?, "
                       "published_at = ? WHERE id = ?",
                       to->state, to->group_id, to->visibility, to->publish_at, to->published_at,
                       to->id));
    entity_outdate(task, &item_entity, to->id);
}

static bool waits_for_media(const item_t *item)
{
    return item->state == ITEM_PROCESSING || item->state == ITEM_FAILED;
}

bool item_publish(task_t *task, item_t *item)
{
    media_state_t media = MEDIA_READY;

    if (!attachment_state(task, item, &media)) {
        return false;
    }

    item->publish_at = 0;
    if (media != MEDIA_READY) {
        item->state = media == MEDIA_FAILED ? ITEM_FAILED : ITEM_PROCESSING;
        return true;
    }

    /* An import that had to wait is still an import: it keeps its time and tells nobody. */
    if (item->imported && waits_for_media(item)) {
        item->published_at = item->created_at;
    } else {
        item->published_at = txn_now(task);
        event_record(
            task,
            (event_t){.type = EVENT_ITEM_PUBLISHED, .actor = item->author_id, .subject = item->id});
    }
    item->state = ITEM_PUBLISHED;
    return true;
}

typedef struct {
    uint64_t id;
    usec_t published_at;
} stamp_t;

static bool retime(task_t *task, void *arg)
{
    const stamp_t *late = arg;
    item_t item;

    if (!item_lock(task, late->id, &item)) {
        return task_excuse(task, PROBLEM_NOT_FOUND);
    }
    if (item.published_at == late->published_at) {
        item_t fresh = item;

        fresh.published_at = txn_now(task);
        item_move(task, &item, &fresh);
    }
    return true;
}

bool item_retime_if_late(task_t *task, const item_t *item, usec_t began)
{
    return item->published_at < began || clock_now() - item->published_at <= LATE ||
           txn_run(task, retime, &(stamp_t){item->id, item->published_at});
}

/* An author who may no longer post in the item's group keeps it as a draft. */
static bool hold_back(task_t *task, item_t *item)
{
    item->state = ITEM_DRAFT;
    item->publish_at = 0;
    return task_excuse(task, PROBLEM_FORBIDDEN);
}

/* Moves a locked item on, if what it waited for has come. */
static bool advance(task_t *task, item_t *item)
{
    const item_t before = *item;

    if (item->state == ITEM_SCHEDULED && item->publish_at > clock_now()) {
        chore_add(task, &item_release_chore, item->id, item->publish_at);
    } else if (item->state == ITEM_SCHEDULED || waits_for_media(item)) {
        if (!(item_check_group(task, item) ? item_publish(task, item) : hold_back(task, item))) {
            return false;
        }
        item_move(task, &before, item);
    }
    return true;
}

static bool release(task_t *task, void *arg)
{
    item_t *item = arg;

    return item_lock(task, item->id, item) ? advance(task, item)
                                           : task_excuse(task, PROBLEM_NOT_FOUND);
}

static bool release_step(task_t *task, uint64_t id, uint32_t, bool *)
{
    const usec_t began = clock_now();
    item_t item = {.id = id};

    return txn_run(task, release, &item) && item_retime_if_late(task, &item, began);
}

const chore_kind_t item_release_chore = {
    .name = "release_item", .lease = 20 * SECOND, .step = release_step};

typedef struct {
    uint64_t media;
    txn_body_t *settle;
    void *arg;
    item_t *items;
    size_t count;
} settlement_t;

/* A cover can have more items than one transaction should move, so the rest follow as chores. */
static bool settle_and_advance(task_t *task, void *arg)
{
    settlement_t *settlement = arg;
    ids_t ids;

    if (!settlement->settle(task, settlement->arg) ||
        !attachment_holders(task, settlement->media, SIZE_MAX, &ids)) {
        return false;
    }
    for (; ids.count > RELEASE_BATCH; ids.count--) {
        chore_add(task, &item_release_chore, ids.at[ids.count - 1], clock_now());
    }

    bool ok = item_lock_all(task, ids, &settlement->items, &settlement->count);

    for (size_t i = 0; ok && i < settlement->count; i++) {
        ok = advance(task, &settlement->items[i]);
    }
    return ok;
}

bool item_follow_media(task_t *task, uint64_t media, txn_body_t *settle, void *arg)
{
    const usec_t began = clock_now();
    settlement_t settlement = {.media = media, .settle = settle, .arg = arg};
    bool ok = txn_run(task, settle_and_advance, &settlement);

    for (size_t i = 0; ok && i < settlement.count; i++) {
        ok = item_retime_if_late(task, &settlement.items[i], began);
    }
    return ok;
}
