/*
 * The media folder of this host. Files move between its parts as links, so no byte is copied. A
 * disk that is full gives PROBLEM_STORAGE_FULL, and any other fault PROBLEM_UNAVAILABLE.
 */
#pragma once

#include "base/task.h"

#define DISK_INCOMING "incoming" /* uploads that nginx is receiving */
#define DISK_SPOOL "spool"       /* those that were accepted, until the store has them */
#define DISK_WORK "work"         /* files in the making */
#define DISK_FILES "files"       /* the local store */
#define DISK_HOT "hot"           /* copies of the hottest files of another store */

/* Creates the parts, and the folder's random tag. */
[[nodiscard]] bool disk_open(task_t *task);

/* The same on all hosts that mount this folder. Empty if there is no folder. */
str_t disk_tag(arena_t *arena);

/* Whether an nginx on this host, or else on another, has this very folder. */
bool disk_is_seen_by_nginx(bool is_remote);

/* The same, as a failure that says what to mend. */
[[nodiscard]] bool disk_require_nginx(task_t *task, bool is_remote);

const char *disk_path(arena_t *arena, const char *part, const char *name);

/* Fails with what errno says. `verb` completes "cannot ... PATH". */
bool disk_failed(task_t *task, const char *verb, const char *path);

[[nodiscard]] bool disk_require_room(task_t *task, int64_t bytes);

[[nodiscard]] bool disk_size(task_t *task, const char *path, int64_t *size);

/* Gives a file a further name, in place of any file of that name, that survives a power cut. */
[[nodiscard]] bool disk_link(task_t *task, const char *from, const char *to);

/* A file that is not there counts as removed. */
[[nodiscard]] bool disk_remove(task_t *task, const char *path);

/* A fresh name in DISK_WORK. Whatever bears it is removed when the task is reset. */
const char *disk_scratch(task_t *task, uint64_t media);

typedef struct {
    const char **at;
    size_t count;
} paths_t;

/* The files of a part whose names match a pattern of the shell's kind. */
paths_t disk_list(arena_t *arena, const char *part, const char *pattern);

/* Removes what a crash left behind: those of these files that nothing has changed for `age`. */
void disk_sweep(arena_t *arena, const char *part, const char *pattern, usec_t age);
