/* The ways in which an item leaves its lists. */
#include "entity/attachment.h"
#include "entity/comment_write.h"
#include "entity/item_state.h"
#include "entity/posting.h"
#include "entity/relation.h"
#include "entity/visibility.h"

constexpr int CLEAR_BATCH = 100;

static void announce_withdrawal(task_t *task, const item_t *item)
{
    if (item->state == ITEM_PUBLISHED) {
        event_record(
            task,
            (event_t){.type = EVENT_ITEM_WITHDRAWN, .actor = item->author_id, .subject = item->id});
    }
}

static bool clear_responses(task_t *task, ids_t items, bool *more)
{
    return relation_clear_targets(task, &likes, items, more) &&
           (*more || comment_clear_items(task, items, more));
}

static bool purge(task_t *task, uint64_t id, bool *more)
{
    return clear_responses(task, IDS_ONE(id), more);
}

/* An item can have a million likes, so they go afterwards. Nothing shows them meanwhile. */
static bool delete_all(task_t *task, ids_t ids)
{
    item_t *items = nullptr;
    size_t count = 0;
    ids_t answered;

    if (!item_lock_all(task, ids, &items, &count) ||
        !db_select_ids(task, &answered,
                       SQL("SELECT id FROM items i WHERE id IN (?) AND COALESCE("
                           "(SELECT 1 FROM likes WHERE target = i.id LIMIT 1), "
                           "(SELECT 1 FROM comments WHERE item_id = i.id LIMIT 1)) IS NOT NULL",
                           ids))) {
        return false;
    }

    posting_remove(task, items, count);
    attachment_remove(task, items, count);
    db_queue(task, SQL("DELETE FROM items WHERE id IN (?)", ids));
    for (size_t i = 0; i < count; i++) {
        announce_withdrawal(task, &items[i]);
        entity_outdate(task, &item_entity, items[i].id);
    }
    for (size_t i = 0; i < answered.count; i++) {
        chore_add(task, &item_purge_chore, answered.at[i], clock_now());
    }
    return true;
}

/* A group's owner may delete what is published in it, also where a block or its author hides it. */
static bool check_may_delete(task_t *task, const viewer_t *viewer, uint64_t id)
{
    const seen_item_t *whole = see_item(task, &server_sight.viewer, id);

    return whole != nullptr &&
           ((whole->group != nullptr && whole->group->owner_id == viewer->user &&
             whole->item->state == ITEM_PUBLISHED) ||
            (see_item(task, viewer, id) != nullptr &&
             require_owner(task, viewer, whole->item->author_id)));
}

static bool delete_one(task_t *task, const viewer_t *viewer, uint64_t id)
{
    return check_may_delete(task, viewer, id) && delete_all(task, IDS_ONE(id));
}

bool item_delete(task_t *task, const viewer_t *viewer, uint64_t id)
{
    return entity_delete_once(task, viewer, id, delete_one);
}

typedef struct {
    uint64_t id;
    bool removed;
} takedown_t;

static bool set_removed(task_t *task, void *arg)
{
    const takedown_t *takedown = arg;
    item_t before;

    if (!item_lock(task, takedown->id, &before)) {
        return false;
    }

    item_t after = before;

    if (takedown->removed) {
        after.state = ITEM_REMOVED;
        after.publish_at = 0;
        announce_withdrawal(task, &before);
    } else if (before.state == ITEM_REMOVED) {
        after.state = before.published_at != 0 ? ITEM_PUBLISHED : ITEM_DRAFT;
    }
    item_move(task, &before, &after);
    return true;
}

bool item_set_removed(task_t *task, uint64_t id, bool removed)
{
    return txn_run(task, set_removed, &(takedown_t){id, removed});
}

bool item_clear_author(task_t *task, uint64_t author, bool *more)
{
    ids_t ids;

    if (!db_select_ids(
            task, &ids,
            SQL("SELECT id FROM items WHERE author_id = ? LIMIT ?", author, CLEAR_BATCH))) {
        return false;
    }
    if (ids.count == 0) {
        return true;
    }

    /* Clearing a batch at once spares each of its items a chore. */
    const bool ok = clear_responses(task, ids, more) && (*more || delete_all(task, ids));

    *more = true;
    return ok;
}

static void turn_into_draft(task_t *task, const item_t *item)
{
    item_t draft = *item;

    draft.state = item->state == ITEM_REMOVED ? ITEM_REMOVED : ITEM_DRAFT;
    draft.visibility =
        item->visibility == VISIBILITY_GROUP ? VISIBILITY_FOLLOWERS : item->visibility;
    draft.group_id = 0;
    draft.publish_at = 0;
    draft.published_at = 0;
    announce_withdrawal(task, item);
    item_move(task, item, &draft);
}

/* What members said in private must not become public when the author publishes the draft. */
bool item_clear_group(task_t *task, uint64_t group, bool *more)
{
    uint64_t visibility = 0;
    item_t *items = nullptr;
    size_t count = 0;
    ids_t ids;

    if (!db_select_number(task, &visibility,
                          SQL("SELECT visibility FROM user_groups WHERE id = ?", group)) ||
        !db_select_ids(
            task, &ids,
            SQL("SELECT id FROM items WHERE group_id = ? LIMIT ?", group, CLEAR_BATCH)) ||
        !item_lock_all(task, ids, &items, &count)) {
        return false;
    }

    for (size_t i = 0; i < count && !*more; i++) {
        if ((visibility == GROUP_PRIVATE || items[i].visibility == VISIBILITY_GROUP) &&
            !purge(task, items[i].id, more)) {
            return false;
        }
        if (!*more) {
            turn_into_draft(task, &items[i]);
        }
    }
    *more = ids.count > 0;
    return true;
}

const chore_kind_t item_purge_chore = {
    .name = "purge_item", .lease = 20 * SECOND, .transaction = purge};
