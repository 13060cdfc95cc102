/* Why a job has nothing on record for an owner or a device, judged by how things stand now. */
#pragma once

#include "push/device/device.h"
#include "push/ledger/trace.h"

/* What the job's rosters say of one owner. */
typedef struct {
    uint64_t owner;
    findings_t found; /* its devices; this may be empty */
    ids_t listed;     /* the tags under which it is listed without a device; 0 for a user */
    bool unreached;   /* its part of the audience has not been read yet */
    usec_t due_at;    /* and is to be, at this time */
} evidence_t;

[[nodiscard]] bool evidence_gather(task_t *task, const job_t *job, uint64_t owner,
                                   evidence_t *evidence);

/* Null if the device is not on record. */
finding_t *evidence_find(const evidence_t *evidence, uint32_t tag);

/* `device` is null for an owner that has none. */
[[nodiscard]] bool explain_absence(task_t *task, const job_t *job, const evidence_t *evidence,
                                   const device_t *device, finding_t *finding);
