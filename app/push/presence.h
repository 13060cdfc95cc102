/* Which senders are alive, and which providers they have halted. */
#pragma once

#include "base/task.h"

constexpr usec_t PRESENCE_INTERVAL = SECOND;

typedef struct {
    str_t provider;
    usec_t since;
    str_t reply; /* the vendor's last refusal */
} halt_t;

/* A sender's sign of life. It learns how many are alive, itself included. */
[[nodiscard]] bool presence_announce(task_t *task, uint64_t sender, const halt_t *halts,
                                     size_t count, size_t *senders);

[[nodiscard]] bool presence_leave(task_t *task, uint64_t sender);

typedef struct {
    size_t senders;
    const halt_t *halts; /* a provider is there once for each sender that has halted it */
    size_t halt_count;
} presence_t;

[[nodiscard]] bool presence_read(task_t *task, presence_t *presence);

/* Forgets senders that died long ago. */
[[nodiscard]] bool presence_prune(task_t *task);
