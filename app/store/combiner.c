#include "store/combiner.h"

#include <errno.h>
#include <semaphore.h>
#include <unistd.h>

#include "base/crew.h"
#include "base/service.h"

/* A batch that takes longer is stuck on a lock or a stall, and is not waited for. */
constexpr usec_t PATIENCE = 50 * MILLISECOND;

/*
 * A transaction costs as much as a dozen writes in it. So after a batch, the next waits this long
 * for each write that the last one had beyond its first.
 */
constexpr usec_t GATHER_TIME = MILLISECOND / 10;

typedef enum {
    TICKET_WAITING,
    TICKET_COMMITTED,
    TICKET_FAILED,  /* with its batch */
    TICKET_REFUSED, /* by `admit` */
} ticket_state_t;

typedef struct combiner_ticket {
    struct combiner_ticket *next;
    task_t *task;
    void *write;
    uint64_t made; /* for its receipt, or 0 */
    ticket_state_t state;
    sem_t called; /* posted once: when it has its outcome, or has become the first in line */
} ticket_t;

typedef struct {
    const combiner_t *combiner;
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

static void add_ticket(batch_t *batch, ticket_t *ticket)
{
    batch->tickets[batch->count] = ticket;
    batch->writes[batch->count++] = ticket->write;
}

static bool write_batch(task_t *task, void *arg)
{
    const batch_t *batch = arg;
    const once_t *once[COMBINER_MAX_BATCH];
    uint64_t made[COMBINER_MAX_BATCH];

    if (!batch->combiner->body(task, batch->writes, batch->count)) {
        return false;
    }
    for (size_t i = 0; i < batch->count; i++) {
        made[i] = batch->tickets[i]->made;
        once[i] = made[i] != 0 ? batch->tickets[i]->task->once : nullptr;
    }
    txn_queue_receipts(task, once, made, batch->count);
    return true;
}

static batch_t admit_each(const batch_t *all)
{
    const combiner_t *combiner = all->combiner;
    batch_t admitted = {.combiner = combiner};

    for (size_t i = 0; i < all->count; i++) {
        ticket_t *ticket = all->tickets[i];

        if (combiner->admit == nullptr || combiner->admit(ticket->task, ticket->write)) {
            add_ticket(&admitted, ticket);
        } else {
            ticket->state = TICKET_REFUSED;
        }
    }
    return admitted;
}

/* A leader that is refused still writes for the others, and keeps its own problem. */
static bool run_batch(task_t *task, const batch_t *all, problem_t *failure)
{
    const combiner_t *combiner = all->combiner;

    if (combiner->look_ahead != nullptr && !combiner->look_ahead(task, all->writes, all->count)) {
        *failure = task->problem;
        return false;
    }

    batch_t batch = admit_each(all);
    const problem_t own = task->problem;

    task->problem.kind = PROBLEM_NONE;
    const bool ok =
        batch.count == 0 || (combiner->only_reads ? combiner->body(task, batch.writes, batch.count)
                                                  : txn_run(task, write_batch, &batch));

    *failure = task->problem;
    task->problem = own;
    return ok;
}

/* Each task is told of the whole batch's statements, because it waited for them all. */
static void share_cost(const task_t *leader, const cost_t *before, task_t *other)
{
    other->statements += leader->statements - before->statements;
    other->mysql_time += leader->mysql_time - before->mysql_time;
    other->memcached_time += leader->memcached_time - before->memcached_time;
    other->wrote = MAX(other->wrote, leader->wrote != before->wrote ? leader->wrote : 0);
}

/* `failure` is null after a commit. A ticket is gone once it is called. */
static void hand_out(const task_t *leader, const cost_t *before, const batch_t *batch,
                     const problem_t *failure)
{
    for (size_t i = 0; i < batch->count; i++) {
        ticket_t *ticket = batch->tickets[i];

        if (ticket->state == TICKET_WAITING && failure != nullptr) {
            ticket->task->problem = *failure;
            ticket->state = TICKET_FAILED;
        } else if (ticket->state == TICKET_WAITING) {
            ticket->state = TICKET_COMMITTED;
        }
        if (!batch->combiner->only_reads) {
            ticket->task->must_see = MAX(ticket->task->must_see, leader->must_see);
        }
        if (ticket->task != leader) {
            share_cost(leader, before, ticket->task);
            sem_post(&ticket->called);
        }
    }
}

/* When the first in line may lead, on the steady clock. Called with the lock held. */
static usec_t next_turn(const combiner_t *combiner)
{
    if (combiner->led_since != 0) {
        return combiner->led_since + PATIENCE;
    }
    return combiner->waiting < combiner->expected ? combiner->gather_until : 0;
}

/* Returns when the batch began. */
static usec_t begin_batch(combiner_t *combiner, batch_t *batch)
{
    pthread_mutex_lock(&combiner->lock);
    while (clock_steady() < next_turn(combiner)) {
        service_wait_until(&combiner->changed, &combiner->lock, next_turn(combiner));
    }

    const usec_t began = combiner->led_since = clock_steady();

    for (; combiner->first != nullptr && batch->count < COMBINER_MAX_BATCH; combiner->waiting--) {
        add_ticket(batch, combiner->first);
        combiner->first = combiner->first->next;
    }
    if (combiner->first != nullptr) {
        sem_post(&combiner->first->called);
    }
    pthread_mutex_unlock(&combiner->lock);
    return began;
}

static void end_batch(combiner_t *combiner, usec_t began, size_t count)
{
    pthread_mutex_lock(&combiner->lock);
    if (combiner->led_since == began) {
        combiner->led_since = 0;
    }
    if (!combiner->only_reads) {
        combiner->expected = MIN(combiner->waiting + count, COMBINER_MAX_BATCH);
        combiner->gather_until = clock_steady() + (usec_t)(count - 1) * GATHER_TIME;
    }
    pthread_mutex_unlock(&combiner->lock);
    pthread_cond_signal(&combiner->changed);
}

static void lead(task_t *task, combiner_t *combiner)
{
    const cost_t before = {task->statements, task->mysql_time, task->memcached_time, task->wrote};
    batch_t batch = {.combiner = combiner};
    const usec_t began = begin_batch(combiner, &batch);
    problem_t failure;
    const bool ok = run_batch(task, &batch, &failure);

    end_batch(combiner, began, batch.count);
    hand_out(task, &before, &batch, ok ? nullptr : &failure);
}

/* Returns whether the ticket is the first in line. */
static bool line_up(combiner_t *combiner, ticket_t *ticket)
{
    pthread_mutex_lock(&combiner->lock);
    const bool first = combiner->first == nullptr;

    *(first ? &combiner->first : &combiner->last->next) = ticket;
    combiner->last = ticket;
    if (++combiner->waiting == combiner->expected) {
        pthread_cond_signal(&combiner->changed);
    }
    pthread_mutex_unlock(&combiner->lock);
    return first;
}

/* Only the first in line leads, so a leader is always in its own batch. */
static ticket_state_t join(task_t *task, combiner_t *combiner, void *write, uint64_t made)
{
    ticket_t ticket = {.task = task, .write = write, .made = made};

    ENSURE(task->txn == nullptr);
    sem_init(&ticket.called, 0, 0);

    const bool first = line_up(combiner, &ticket);

    crew_step_aside();
    if (!first) {
        TEMP_FAILURE_RETRY(sem_wait(&ticket.called));
    }
    if (ticket.state == TICKET_WAITING) {
        lead(task, combiner);
    }
    sem_destroy(&ticket.called);
    return ticket.state;
}

bool combiner_run(task_t *task, combiner_t *combiner, void *write)
{
    return join(task, combiner, write, 0) == TICKET_COMMITTED;
}

typedef struct {
    combiner_step_t *body;
    void *write;
    uint64_t id;
    ids_t made;
} solo_t;

static bool write_alone(task_t *task, void *arg)
{
    solo_t *solo = arg;

    ids_add(&task->arena, &solo->made, solo->id);
    return solo->body(task, &solo->write, 1);
}

bool combiner_once_alone(task_t *task, const combiner_t *combiner, void *write, uint64_t *id)
{
    solo_t solo = {.body = combiner->body, .write = write, .id = *id};

    if ((combiner->admit != nullptr && !combiner->admit(task, write)) ||
        !txn_once(task, write_alone, &solo, &solo.made)) {
        return false;
    }
    *id = solo.made.at[0];
    return true;
}

bool combiner_once(task_t *task, combiner_t *combiner, void *write, uint64_t *id)
{
    const ticket_state_t outcome = join(task, combiner, write, *id);

    if (outcome != TICKET_FAILED || task->problem.kind == PROBLEM_UNAVAILABLE) {
        return outcome == TICKET_COMMITTED;
    }
    task->problem.kind = PROBLEM_NONE;
    return combiner_once_alone(task, combiner, write, id);
}
