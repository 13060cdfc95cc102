#include "push/tally.h"

constexpr int SHARDS = 16;

void tally_add(task_t *task, uint64_t subject, uint64_t who, int64_t change)
{
    if (change != 0) {
        db_queue(task, SQL("INSERT INTO push_tallies (subject, shard, total) VALUES (?, ?, ?) "
                           "ON DUPLICATE KEY UPDATE total = total + ?",
                           subject, who % SHARDS, change, change));
    }
    if (change < 0) {
        db_queue(task, SQL("DELETE FROM push_tallies WHERE subject = ? AND shard = ? AND total = 0",
                           subject, who % SHARDS));
    }
}

bool tally_read(task_t *task, uint64_t subject, uint64_t *total)
{
    return db_select_number(task, total,
                            SQL("SELECT SUM(total) FROM push_tallies WHERE subject = ?", subject));
}
