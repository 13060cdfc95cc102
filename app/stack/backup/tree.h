/* Folders of files: listing, copying with a checksum, flushing and removing. */
#pragma once

#include "base/task.h"

/* A zeroed list is empty. */
typedef struct {
    const char **names; /* from the root that they were listed under */
    size_t count;
    uint64_t bytes;
} tree_t;

const char *tree_path(arena_t *arena, const char *folder, const char *name);

/* The files under `root`/`part`. What is missing, or goes away meanwhile, is left out. */
[[nodiscard]] bool tree_list(task_t *task, const char *root, const char *part, tree_t *tree);

/*
 * Reads a file for its SHA-256, and copies it unless `to` is null. The copy and any folders that it
 * needs are private. PROBLEM_NOT_FOUND means that `from` is not there.
 */
[[nodiscard]] bool tree_copy(task_t *task, const char *from, const char *to, digest_t *digest);

/* Fails unless the disk of `folder` has this much free. */
[[nodiscard]] bool tree_require_room(task_t *task, const char *folder, uint64_t bytes);

/* Returns when all that was written to the disk of `folder` survives a power cut. */
[[nodiscard]] bool tree_flush(task_t *task, const char *folder);

/* As far as it can: this is for clearing up after a failure. */
void tree_remove(const char *path);
