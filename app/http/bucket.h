/* Objects in an S3 bucket, streamed from and to files, through libcurl and its SigV4. */
#pragma once

#include "base/task.h"

typedef struct {
    const char *url; /* what comes before an object's key */
    const char *region;
    const char *access_key;
    const char *secret_key;
    const char *ca_file; /* or null for the system's roots */
} bucket_t;

/* Called about once a second, or more often, during long work. Failing ends the work. */
typedef bool pulse_t(task_t *task);

/* Keys are plain ASCII that needs no escaping. Any refusal is PROBLEM_UNAVAILABLE. */
[[nodiscard]] bool bucket_put(task_t *task, const bucket_t *bucket, const char *key,
                              const char *path, const char *content_type, pulse_t *pulse);

/* Leaves part of a file behind when it fails. A disk that takes no more is PROBLEM_STORAGE_FULL. */
[[nodiscard]] bool bucket_get(task_t *task, const bucket_t *bucket, const char *key,
                              const char *path, pulse_t *pulse);

/* An object that is not there counts as deleted. */
[[nodiscard]] bool bucket_delete(task_t *task, const bucket_t *bucket, const char *key);

/* What anyone who holds a presigned URL may do. */
typedef struct {
    const char *method;
    const char *key;
    usec_t from;
    usec_t lifetime; /* a week at most */
} bucket_grant_t;

str_t bucket_presign(arena_t *arena, const bucket_t *bucket, const bucket_grant_t *grant);
