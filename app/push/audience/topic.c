#include "push/audience/topic.h"

#include <endian.h>

#include "push/tally.h"

/* Clients choose topics, so the hash is one in which they cannot make two collide. */
uint64_t topic_key(str_t topic)
{
    const digest_t digest = crypto_sha256(topic);
    uint64_t key = 0;

    memcpy(&key, digest.bytes, sizeof(key));
    return le64toh(key) | (uint64_t)1 << 63;
}

typedef struct {
    uint64_t user;
    str_t topic;
} subscription_t;

static bool add(task_t *task, void *arg)
{
    const subscription_t *wanted = arg;
    const uint64_t key = topic_key(wanted->topic);
    uint64_t added = 0;
    uint64_t held = 0;

    if (!db_exec(task, &added,
                 SQL("INSERT IGNORE INTO subscriptions (actor, target, topic, created_at) "
                     "VALUES (?, ?, ?, ?)",
                     wanted->user, key, wanted->topic, clock_now())) ||
        !db_select_number(
            task, &held, SQL("SELECT COUNT(*) FROM subscriptions WHERE actor = ?", wanted->user))) {
        return false;
    }
    tally_add(task, key, wanted->user, (int64_t)added);
    return added == 0 || held <= TOPIC_MAX_A_USER ||
           FAIL(task, PROBLEM_LIMIT_REACHED, "a user can have at most %d topics", TOPIC_MAX_A_USER);
}

bool topic_subscribe(task_t *task, uint64_t user, str_t topic)
{
    return txn_run(task, add, &(subscription_t){user, topic});
}

static bool drop(task_t *task, void *arg)
{
    const subscription_t *unwanted = arg;
    const uint64_t key = topic_key(unwanted->topic);
    uint64_t dropped = 0;

    if (!db_exec(
            task, &dropped,
            SQL("DELETE FROM subscriptions WHERE target = ? AND actor = ?", key, unwanted->user))) {
        return false;
    }
    tally_add(task, key, unwanted->user, -(int64_t)dropped);
    return true;
}

bool topic_unsubscribe(task_t *task, uint64_t user, str_t topic)
{
    return txn_run(task, drop, &(subscription_t){user, topic});
}

bool topic_list(task_t *task, uint64_t user, str_t after, size_t limit, rows_t *rows)
{
    return db_select(task, rows,
                     SQL("SELECT topic, created_at FROM subscriptions "
                         "WHERE actor = ? AND topic > ? ORDER BY topic LIMIT ?",
                         user, after, limit));
}

bool topic_forget_user(task_t *task, uint64_t user)
{
    rows_t rows;
    bool ok = topic_list(task, user, STR(""), 2 * (size_t)TOPIC_MAX_A_USER, &rows);

    for (size_t i = 0; ok && i < rows.count; i++) {
        ok = topic_unsubscribe(task, user, rows_at(&rows, i)[0]);
    }
    return ok;
}
