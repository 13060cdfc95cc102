#include "store/combiner.h"

#include "base/crew.h"
#include "base/service.h"

/* A batch that takes longer is stuck on a lock or a stall, and is not waited for. */
#define PATIENCE (50 * MILLISECOND)

typedef enum {
    TICKET_WAITING,
    TICKET_TAKEN, /* into a batch */
    TICKET_DONE,
} ticket_state_t;

typedef struct combiner_ticket {
    struct combiner_ticket *next;
    task_t *task;
    void *write;
    uint64_t made; /* for its receipt, or 0 */
    ticket_state_t state;
    bool ok;
    pthread_cond_t changed;
} ticket_t;

typedef struct {
    combiner_body_t *body;
    ticket_t *tickets[COMBINER_MAX_BATCH];
    void *writes[COMBINER_MAX_BATCH];
    size_t count;
} batch_t;

/* The leader's totals from before the batch. */
typedef struct {
    uint32_t statements;
    usec_t mysql_time;
    usec_t memcached_time;
    uint64_t wrote;
} cost_t;

static bool run_batch(task_t *task, void *arg)
{
    const batch_t *batch = arg;
    const once_t *once[COMBINER_MAX_BATCH];
    uint64_t made[COMBINER_MAX_BATCH];

    if (!batch->body(task, batch->writes, batch->count)) {
        return false;
    }
    for (size_t i = 0; i < batch->count; i++) {
        made[i] = batch->tickets[i]->made;
        once[i] = made[i] != 0 ? batch->tickets[i]->task->once : NULL;
    }
    txn_queue_receipts(task, once, made, batch->count);
    return true;
}

static void take_waiting(combiner_t *combiner, batch_t *batch)
{
    for (; combiner->first != NULL && batch->count < COMBINER_MAX_BATCH; batch->count++) {
        ticket_t *ticket = combiner->first;

        combiner->first = ticket->next;
        ticket->state = TICKET_TAKEN;
        batch->tickets[batch->count] = ticket;
        batch->writes[batch->count] = ticket->write;
    }
}

/* Each task is told of the whole batch's statements, because it waited for them all. */
static void hand_out(const task_t *leader, const cost_t *before, const batch_t *batch, bool ok)
{
    for (size_t i = 0; i < batch->count; i++) {
        ticket_t *ticket = batch->tickets[i];

        if (ticket->task != leader) {
            ticket->task->statements += leader->statements - before->statements;
            ticket->task->mysql_time += leader->mysql_time - before->mysql_time;
            ticket->task->memcached_time += leader->memcached_time - before->memcached_time;
            ticket->task->wrote =
                MAX(ticket->task->wrote, leader->wrote != before->wrote ? leader->wrote : 0);
        }
        if (!ok) {
            ticket->task->problem = leader->problem;
        }
        ticket->ok = ok;
        ticket->state = TICKET_DONE;
        pthread_cond_signal(&ticket->changed);
    }
}

/* Called with the lock held, which it lets go for the transaction. */
static void lead(task_t *task, combiner_t *combiner)
{
    const usec_t began = clock_steady();
    const cost_t before = {task->statements, task->mysql_time, task->memcached_time, task->wrote};
    batch_t batch = {.body = combiner->body};

    take_waiting(combiner, &batch);
    combiner->led_since = began;
    if (combiner->first != NULL) {
        pthread_cond_signal(&combiner->first->changed);
    }

    pthread_mutex_unlock(&combiner->lock);
    const bool ok = combiner->only_reads ? batch.body(task, batch.writes, batch.count)
                                         : txn_run(task, run_batch, &batch);
    pthread_mutex_lock(&combiner->lock);

    if (combiner->led_since == began) {
        combiner->led_since = 0;
    }
    if (combiner->first != NULL) {
        pthread_cond_signal(&combiner->first->changed);
    }
    hand_out(task, &before, &batch, ok);
}

static bool join(task_t *task, combiner_t *combiner, void *write, uint64_t made)
{
    ticket_t ticket = {
        .task = task, .write = write, .made = made, .changed = PTHREAD_COND_INITIALIZER};

    ENSURE(task->txn == NULL);
    crew_step_aside();
    pthread_mutex_lock(&combiner->lock);
    *(combiner->first != NULL ? &combiner->last->next : &combiner->first) = &ticket;
    combiner->last = &ticket;

    /* Only the first in line leads, so a leader is always in its own batch. */
    while (ticket.state != TICKET_DONE) {
        if (ticket.state == TICKET_TAKEN || combiner->first != &ticket) {
            pthread_cond_wait(&ticket.changed, &combiner->lock);
        } else if (clock_steady() >= combiner->led_since + PATIENCE) {
            lead(task, combiner);
        } else {
            service_wait_until(&ticket.changed, &combiner->lock, combiner->led_since + PATIENCE);
        }
    }

    pthread_mutex_unlock(&combiner->lock);
    pthread_cond_destroy(&ticket.changed);
    return ticket.ok;
}

bool combiner_run(task_t *task, combiner_t *combiner, void *write)
{
    return join(task, combiner, write, 0);
}

typedef struct {
    combiner_body_t *body;
    void *write;
    uint64_t id;
    ids_t made;
} solo_t;

static bool run_alone(task_t *task, void *arg)
{
    solo_t *solo = arg;

    ids_add(&task->arena, &solo->made, solo->id);
    return solo->body(task, &solo->write, 1);
}

bool combiner_once(task_t *task, combiner_t *combiner, void *write, uint64_t *id)
{
    solo_t solo = {.body = combiner->body, .write = write, .id = *id};

    if (join(task, combiner, write, *id)) {
        return true;
    }
    if (task->problem.kind == PROBLEM_UNAVAILABLE ||
        !txn_once(task, run_alone, &solo, &solo.made)) {
        return false;
    }
    *id = solo.made.at[0];
    return true;
}
