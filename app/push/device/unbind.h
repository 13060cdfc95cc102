/* The ways in which a device loses its user, its token or its row. */
#pragma once

#include "push/device/bind.h"

/* A device that is not there counts as deleted. */
[[nodiscard]] bool device_delete(task_t *task, str_t id, const device_proof_t *proof);

/* Signs the user out on the devices that this session bound. */
[[nodiscard]] bool device_end_session(task_t *task, uint64_t user, uint64_t session);

/* Deletes the user's devices, and what the log knows of earlier ones. */
[[nodiscard]] bool device_forget_user(task_t *task, uint64_t user);

typedef struct {
    str_t token;    /* normalised */
    str_t provider; /* that says so; empty for any */
    usec_t dead_since;
    str_t reason;
} dead_token_t;

/*
 * Retires tokens, but not one that was bound again after it died, and reports them to the webhook.
 * `retired`, if not null, gets how many were live until now. Give it a few thousand at most.
 */
[[nodiscard]] bool device_retire_tokens(task_t *task, const dead_token_t *tokens, size_t count,
                                        size_t *retired);
