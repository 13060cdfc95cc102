/*
 * Operators' sessions. Each request reads its session from MySQL, so a sign-out or a new role holds
 * at once on every host. A host also remembers the sessions that it has confirmed, so that their
 * operators can still see what is down while MySQL is.
 */
#pragma once

#include "base/task.h"

typedef struct {
    uint64_t id;
    uint64_t operator_id;
    str_t token;
} console_session_t;

/* Attaches the host's memory of sessions. It comes before all of the below. */
[[nodiscard]] bool console_session_open(task_t *task);

/* Fails with PROBLEM_WRONG_PASSWORD if the operator's password is no longer `checked_hash`. */
[[nodiscard]] bool console_session_start(task_t *task, uint64_t operator_id, str_t checked_hash,
                                         console_session_t *session);

/* Fails with PROBLEM_UNAUTHENTICATED, or with PROBLEM_UNAVAILABLE if MySQL cannot say. */
[[nodiscard]] bool console_session_verify(task_t *task, str_t text, console_session_t *session);

/* Whether this host found the session good when it last could ask, and it has not ended here. */
bool console_session_is_remembered(task_t *task, str_t text);

/* The host forgets the session even if MySQL cannot be told. */
[[nodiscard]] bool console_session_end(task_t *task, str_t text);

/* In the open transaction, with the operator locked. */
[[nodiscard]] bool console_session_end_all(task_t *task, uint64_t operator_id, uint64_t spared);
