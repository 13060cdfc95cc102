/*
 * The public site's certificate. nginx reads only a copy that has been checked, so a renewal that
 * is half done or wrong can neither reach clients nor keep nginx from starting.
 */
#pragma once

#include "base/task.h"

typedef struct {
    bool in_use;      /* false until an ACME client has fetched the first */
    digest_t seen;    /* of the user's files at the last look */
    usec_t warn_from; /* by then it should have been renewed */
    usec_t retry_at;  /* when the files that were seen become valid, or 0 */
} certificate_t;

/* Takes the user's files for nginx's start. */
[[nodiscard]] bool certificate_open(task_t *task, certificate_t *certificate);

/* Call this every second or so. True if it took a new certificate, which nginx must now load. */
bool certificate_watch(task_t *task, certificate_t *certificate);
