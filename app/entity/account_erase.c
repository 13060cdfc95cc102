/* Deleting an account. */
#include "entity/account.h"
#include "entity/comment_write.h"
#include "entity/group_write.h"
#include "entity/item_write.h"
#include "entity/relation.h"
#include "entity/report.h"
#include "entity/session.h"
#include "entity/user_ref.h"
#include "entity/visibility.h"

static bool delete_one(task_t *task, const viewer_t *viewer, uint64_t id)
{
    const profile_t *profile =
        see_user(task, viewer, id) != nullptr && require_owner(task, viewer, id)
            ? entity_lock(task, &profile_entity, id)
            : nullptr;

    if (profile == nullptr) {
        return false;
    }

    db_queue(
        task,
        SQL("UPDATE users SET state = ?, external_id = NULL, handle = NULL, handle_key = NULL, "
            "name = '', bio = '', avatar_url = NULL, custom = NULL, last_group_id = 0 WHERE id = ?",
            USER_DELETED, id));
    db_queue(task, SQL("DELETE FROM passwords WHERE user_id = ?", id));
    user_outdate(task, id);
    cache_withdraw(task, IDS_ONE(id));
    user_ref_outdate(task, profile->external_id);
    event_record(task, (event_t){.type = EVENT_USER_DELETED, .actor = id, .subject = id});
    chore_add(task, &account_erase_chore, id, clock_now());
    return session_end_all(task, id, 0);
}

bool account_delete(task_t *task, const viewer_t *viewer, uint64_t id)
{
    return entity_delete_once(task, viewer, id, delete_one);
}

static bool clear_relations(task_t *task, uint64_t user, bool *more)
{
    static const relation_t *const relations[] = {&follows,    &likes,  &members,
                                                  &departures, &blocks, &mutes};
    bool ok = true;

    for (size_t i = 0; ok && !*more && i < COUNT_OF(relations); i++) {
        ok = relation_clear_actor(task, relations[i], user, more) &&
             (*more || relations[i]->target != &user_entity ||
              relation_clear_targets(task, relations[i], IDS_ONE(user), more));
    }
    return ok;
}

/*
 * Each step takes one batch of the first kind of thing that is left, so it needs no memory of the
 * last and can run twice. Nothing new can come: every write locks its user's row and finds it
 * deleted.
 */
static bool erase(task_t *task, uint64_t user, bool *more)
{
    static bool (*const stages[])(task_t *, uint64_t, bool *) = {
        item_clear_author, comment_clear_author,  group_clear_owner,
        clear_relations,   report_clear_reporter,
    };
    bool ok = true;

    for (size_t i = 0; ok && !*more && i < COUNT_OF(stages); i++) {
        ok = stages[i](task, user, more);
    }
    return ok && (*more || db_exec(task, nullptr, SQL("DELETE FROM users WHERE id = ?", user)));
}

const chore_kind_t account_erase_chore = {
    .name = "erase_account", .lease = 20 * SECOND, .transaction = erase};
