/*
 * What makes a folder a backup. `manifest` says what made it and how many files it has, and
 * `SHA256SUMS` lists those, the manifest last, as sha256sum does.
 */
#pragma once

#include "base/task.h"

#define MANIFEST_FILE "manifest"
#define MANIFEST_SUMS "SHA256SUMS"

typedef struct {
    const char *began;
    uint64_t schema;  /* the last migration; 0 for a stopped stack, which could not be asked */
    uint64_t mariadb; /* its series, such as 1011 for 10.11 */
    const char *database;
    const char *media_dir; /* empty, unless the settings kept media outside the stack's folder */
    uint64_t files;        /* besides the manifest */
} manifest_t;

typedef struct {
    const char *name;
    digest_t digest;
} manifest_entry_t;

/* Adds a file's line to `sums`, and counts it. */
void manifest_add(manifest_t *manifest, buf_t *sums, const manifest_entry_t *entry);

[[nodiscard]] bool manifest_write(task_t *task, const char *folder, const manifest_t *manifest,
                                  buf_t *sums);

/* Refuses a folder that is no whole backup, or has a later format. The files are not read yet. */
[[nodiscard]] bool manifest_read(task_t *task, const char *folder, manifest_t *manifest,
                                 manifest_entry_t **entries);

/* Fails with the cause, in the words that all damage gets. */
bool manifest_damaged(task_t *task, const char *name, const char *cause);
