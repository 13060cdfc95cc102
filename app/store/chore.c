#include "store/chore.h"

#include "base/service.h"

constexpr usec_t POLL_INTERVAL = 100 * MILLISECOND;
constexpr usec_t LONGEST_PAUSE = 10 * MINUTE;

constexpr int CANDIDATES = 8;

typedef struct {
    const chore_kind_t *kind;
    uint64_t subject;
    uint64_t token; /* fences everything that follows the claim */
    uint32_t attempt;
    bool more;
} lease_t;

static thread_local lease_t held; /* by the step that this thread is running */

/* Clearing the token makes a step that is running now unable to finish the chore. */
void chore_add(task_t *task, const chore_kind_t *kind, uint64_t subject, usec_t due_at)
{
    db_queue(task, SQL("INSERT INTO chores (kind, subject, due_at) VALUES (?, ?, ?) "
                       "ON DUPLICATE KEY UPDATE due_at = ?, token = 0, attempts = 0",
                       kind->name, subject, due_at, due_at));
}

/* A claim is a conditional UPDATE, because not every engine has SKIP LOCKED. */
static bool claim(task_t *task, lease_t *lease)
{
    const usec_t now = clock_now();
    const char *kind = lease->kind->name;
    uint64_t claimed = 0;
    rows_t due;

    if (!db_select(task, &due,
                   SQL("SELECT subject, attempts FROM chores WHERE kind = ? AND due_at <= ? "
                       "ORDER BY due_at LIMIT ?",
                       kind, now, CANDIDATES))) {
        return false;
    }

    for (size_t i = 0; i < due.count && claimed == 0; i++) {
        lease->subject = cell_u64(rows_at(&due, i)[0]);
        lease->attempt = (uint32_t)cell_u64(rows_at(&due, i)[1]) + 1;
        if (!db_exec(task, &claimed,
                     SQL("UPDATE chores FORCE INDEX (PRIMARY) SET due_at = ?, token = ?, attempts "
                         "= attempts + 1 "
                         "WHERE kind = ? AND subject = ? AND due_at <= ?",
                         now + lease->kind->lease, lease->token, kind, lease->subject, now))) {
            return false;
        }
    }

    lease->token = claimed > 0 ? lease->token : 0;
    return true;
}

static bool put_back(task_t *task, const lease_t *lease, usec_t pause, uint32_t attempts)
{
    return db_exec(task, nullptr,
                   SQL("UPDATE chores SET due_at = ?, token = 0, attempts = ? "
                       "WHERE kind = ? AND subject = ? AND token = ?",
                       clock_now() + pause, attempts, lease->kind->name, lease->subject,
                       lease->token));
}

bool chore_renew(task_t *task)
{
    uint64_t renewed = 0;

    return db_exec(task, &renewed,
                   SQL("UPDATE chores SET due_at = ? WHERE kind = ? AND subject = ? AND token = ?",
                       clock_now() + held.kind->lease, held.kind->name, held.subject,
                       held.token)) &&
           (renewed > 0 || FAIL(task, PROBLEM_CONFLICT, "the chore's lease was lost"));
}

static bool run_transaction(task_t *task, void *arg)
{
    lease_t *lease = arg;

    lease->more = false;
    return lease->kind->transaction(task, lease->subject, &lease->more);
}

static bool run_step(task_t *task, lease_t *lease)
{
    const chore_kind_t *kind = lease->kind;

    held = *lease;
    if (kind->step != nullptr ? !kind->step(task, lease->subject, lease->attempt, &lease->more)
                              : !txn_run(task, run_transaction, lease)) {
        const problem_t cause = task->problem;
        const usec_t pause = MIN((250 * MILLISECOND) << MIN(lease->attempt, 16), LONGEST_PAUSE);

        put_back(task, lease, pause, lease->attempt);
        task->problem = cause;
        return false;
    }

    /* An unfinished chore goes to the back, so that a long one holds up no other. */
    return lease->more
               ? put_back(task, lease, 0, 0)
               : db_exec(task, nullptr,
                         SQL("DELETE FROM chores WHERE kind = ? AND subject = ? AND token = ?",
                             lease->kind->name, lease->subject, lease->token));
}

static bool work(task_t *task, const void *kind, bool *more)
{
    lease_t lease = {.kind = kind, .token = 1 + crypto_random_below(UINT64_MAX)};

    if (!claim(task, &lease)) {
        return false;
    }
    *more = lease.token != 0;
    return lease.token == 0 || run_step(task, &lease);
}

void chore_work_on(const chore_kind_t *kind)
{
    service_add_duty(&(duty_t){.name = kind->name,
                               .work = WORK_BULK,
                               .interval = POLL_INTERVAL,
                               .step = work,
                               .arg = kind});
}
