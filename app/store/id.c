#include "store/id.h"

#include <pthread.h>

#include "store/txn.h"

constexpr int BLOCK_SIZE = 4096;
constexpr int SPREAD = 16;       /* places in an index that take inserts */
constexpr int COUNTER_BITS = 48; /* of an id; the spread stands above them */

typedef struct {
    uint64_t next;
    uint64_t left;
} block_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards `current` */
static block_t current;

static bool advance_counter(task_t *task, void *arg)
{
    block_t *block = arg;
    uint64_t end = 0;

    db_queue(task, SQL("UPDATE id_counter SET next_id = next_id + ? WHERE id = 1", block->left));
    if (!db_select_number(task, &end, SQL("SELECT next_id FROM id_counter WHERE id = 1"))) {
        return false;
    }

    const uint64_t start = end - block->left;

    block->next = (1 + str_hash(STR_OF(start), 0) % SPREAD) << COUNTER_BITS | start;
    return true;
}

/* In a transaction of its own: the block must stay reserved even if the caller's rolls back. */
static bool fetch_block(task_t *task, block_t *block)
{
    task_t own = {.work = WORK_CONTROL};
    const bool ok = txn_run(&own, advance_counter, block);

    if (!ok) {
        task->problem = own.problem;
    }
    task_free(&own);
    return ok;
}

static bool take_from_current(size_t count, uint64_t *first)
{
    pthread_mutex_lock(&lock);
    const bool enough = current.left >= count;

    if (enough) {
        *first = current.next;
        current = (block_t){current.next + count, current.left - count};
    }
    pthread_mutex_unlock(&lock);
    return enough;
}

bool id_reserve(task_t *task, size_t count, uint64_t *first)
{
    block_t block = {.left = count + BLOCK_SIZE};

    if (take_from_current(count, first)) {
        return true;
    }

    /* No lock is held over the database. Threads that race here only waste a block. */
    if (!fetch_block(task, &block)) {
        return false;
    }

    *first = block.next;
    pthread_mutex_lock(&lock);
    current = (block_t){block.next + count, BLOCK_SIZE};
    pthread_mutex_unlock(&lock);
    return true;
}

bool id_leap(task_t *task)
{
    return db_exec(
        task, nullptr,
        SQL("UPDATE id_counter SET next_id = next_id + ? WHERE id = 1", (uint64_t)1 << 32));
}

bool id_leap_to(task_t *task, uint64_t mark)
{
    uint64_t moved = 0;

    return db_exec(
               task, &moved,
               SQL("UPDATE id_counter SET next_id = ? WHERE id = 1 AND next_id < ?", mark, mark)) &&
           (moved > 0 || id_leap(task));
}
