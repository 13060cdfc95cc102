/* Accepting pushes. Once this succeeds they are durable, and some sender will finish them. */
#pragma once

#include "push/audience/spec.h"
#include "push/job/job.h"
#include "push/provider/message.h"

constexpr usec_t PUSH_DEFAULT_TTL = DAY;
constexpr usec_t PUSH_MAX_TTL = 28 * DAY;
constexpr usec_t PUSH_LIVE_TTL = 30 * MINUTE;

constexpr int PUSH_MAX_LABEL = 100; /* characters */

/* Only the audience and the message are required. */
typedef struct {
    audience_t audience;
    const message_t *message;
    bool verbatim; /* see envelope_t */
    lane_kind_t lane;
    const category_t *category; /* by default `transactional` for a list or a silent push */
    usec_t ttl;
    usec_t send_at;
    usec_t local_time; /* instead: a wall time, on each device's own clock */
    uint32_t rate;     /* devices a second */
    str_t label;
    uint64_t cause; /* makes it an automatic push; see notice_cause() */

    job_t job;    /* the result */
    bool refused; /* this one is why the call failed */
} push_draft_t;

/* All or none, once for the task's idempotency key. It joins an open transaction. */
[[nodiscard]] bool push_submit(task_t *task, push_draft_t *drafts, size_t count);

/* Whether the spec is a few users and no more, which is what most pushes are. */
bool push_is_to_few_users(const audience_spec_t *spec);

/*
 * Submits such a push. Its audience is filled in from the spec inside the transaction that it
 * shares with other threads' pushes, so that one look-up serves them all.
 */
[[nodiscard]] bool push_submit_to_few_users(task_t *task, push_draft_t *draft,
                                            const audience_spec_t *spec, unknown_t *unknown);
