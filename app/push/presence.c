#include "push/presence.h"

#include "base/pack.h"
#include "store/db.h"

constexpr usec_t PRESUMED_DEAD = 5 * PRESENCE_INTERVAL;

bool presence_announce(task_t *task, uint64_t sender, const halt_t *halts, size_t count,
                       size_t *senders)
{
    buf_t packed = {.arena = &task->arena};
    presence_t presence = {};

    for (size_t i = 0; i < count; i++) {
        pack_bytes(&packed, halts[i].provider);
        pack_number(&packed, (uint64_t)halts[i].since);
        pack_bytes(&packed, halts[i].reply);
    }

    const bool ok = db_exec(task, nullptr,
                            SQL("INSERT INTO push_senders (id, seen_at, halts) VALUES (?, ?, ?) "
                                "ON DUPLICATE KEY UPDATE seen_at = VALUES(seen_at), "
                                "halts = VALUES(halts)",
                                sender, clock_now(), buf_str(&packed))) &&
                    presence_read(task, &presence);

    *senders = presence.senders;
    return ok;
}

bool presence_leave(task_t *task, uint64_t sender)
{
    return db_exec(task, nullptr, SQL("DELETE FROM push_senders WHERE id = ?", sender));
}

bool presence_read(task_t *task, presence_t *presence)
{
    buf_t halts = {.arena = &task->arena};
    rows_t rows;
    const bool ok = db_select(
        task, &rows,
        SQL("SELECT halts FROM push_senders WHERE seen_at > ?", clock_now() - PRESUMED_DEAD));

    for (size_t i = 0; i < rows.count; i++) {
        for (unpack_t in = {.rest = rows.cells[i]}; unpack_has_more(&in);) {
            halt_t halt = {.provider = unpack_bytes(&in)};

            halt.since = (usec_t)unpack_number(&in);
            halt.reply = unpack_bytes(&in);
            buf_add(&halts, STR_OF(halt));
        }
    }
    *presence = (presence_t){rows.count, (const halt_t *)halts.ptr, halts.len / sizeof(halt_t)};
    return ok;
}

bool presence_prune(task_t *task)
{
    return db_exec(task, nullptr,
                   SQL("DELETE FROM push_senders WHERE seen_at < ?", clock_now() - MINUTE));
}
