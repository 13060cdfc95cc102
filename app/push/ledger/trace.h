/* Answers "what became of this push for this user?", and if need be "why did they not get it?". */
#pragma once

#include "push/device/device.h"
#include "push/job/job.h"

typedef enum {
    BASIS_LEDGER,
    BASIS_QUEUE,
    BASIS_CURRENT_DATA, /* nothing is on record, so it is worked out from how things stand now */
} basis_t;

typedef struct {
    roster_entry_t entry; /* its `name` is the device's id, if that is known */
    uint64_t user;
    note_t note;
    basis_t basis;
    usec_t time;        /* of its record, or of what explains it; or 0 */
    usec_t not_before;  /* while it is pending */
    const char *filter; /* the part that does not match, or null */
    usec_t delivered_at;
    usec_t opened_at;
} finding_t;

/* Never empty. */
typedef struct {
    finding_t *at;
    size_t count;
} findings_t;

/* What is the same for a user in every job. */
typedef struct {
    uint64_t id; /* 0 for an unknown one */
    devices_t devices;
    rows_t departures; /* of devices, newest first: the id, how and when */
} traced_user_t;

[[nodiscard]] bool trace_load_user(task_t *task, uint64_t user, traced_user_t *traced);

[[nodiscard]] bool trace_user(task_t *task, const job_t *job, const traced_user_t *traced,
                              findings_t *findings);
[[nodiscard]] bool trace_device(task_t *task, const job_t *job, str_t device_id,
                                findings_t *findings);
[[nodiscard]] bool trace_token(task_t *task, const job_t *job, str_t token, findings_t *findings);

extern const shape_t finding_shape;

void findings_emit(buf_t *out, const char *key, findings_t findings);
