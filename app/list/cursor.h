/* Cursors: a place in one list, sealed so that no client can read, forge or transplant one. */
#pragma once

#include "entity/timeline.h"

/* The numbers are in cursors that clients hold. */
typedef enum {
    HEADING_OLDER,  /* scrolling from new to old */
    HEADING_NEWER,  /* polling: the next entries above, shown newest first */
    HEADING_OLDEST, /* the same entries, shown oldest first */
} heading_t;

constexpr int CURSOR_MAX_SEEN = 512;

typedef struct {
    heading_t heading;
    entry_t from;

    /* Marks of the entries above `from` that the client already has. */
    uint32_t *seen;
    size_t seen_count;
} cursor_t;

/* Marks go by id alone, so an entry that was given a new time is still known. */
static inline uint32_t cursor_mark(entry_t entry)
{
    return (uint32_t)str_hash(STR_OF(entry.id), 0);
}

/* A place in any kind of list; an empty one is null. `list` names the list and whose it is. */
void cursor_emit_bytes(buf_t *out, const char *key, str_t list, str_t place);
[[nodiscard]] bool cursor_read_bytes(task_t *task, str_t list, str_t text, str_t *place);

/* For a place that is a struct. It is left as it is if `text` is empty. */
[[nodiscard]] bool cursor_read_struct(task_t *task, str_t list, str_t text, void *place,
                                      size_t size);

void cursor_emit(buf_t *out, const char *key, str_t list, const cursor_t *cursor);
[[nodiscard]] bool cursor_read(task_t *task, str_t list, str_t text, cursor_t *cursor);
