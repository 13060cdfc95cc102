/* Turns a timeline into pages that never repeat or skip an entry. */
#pragma once

#include "entity/visibility.h"
#include "list/cursor.h"

constexpr int PAGE_DEFAULT_LIMIT = 20;
constexpr int PAGE_MAX_LIMIT = 100;
constexpr int PAGE_MAX_EXAMINED = 1000; /* entries, after which a page ends short */

/*
 * How far back a poll looks for entries that committed late: the latest that a commit can be, and
 * two seconds for other hosts' clocks and caches.
 */
constexpr usec_t PAGE_OVERLAP = TXN_LATEST + 3 * SECOND;

typedef struct list list_t;

struct list {
    str_t name; /* with whose list it is; its cursors work nowhere else */
    const sight_t *sight;

    const timeline_t *timeline;
    ids_t owners;

    /* Instead of timeline_read(), or null. */
    bool (*read)(task_t *task, const list_t *list, const span_t *span, slice_t *slice);

    /* As view_t has it. */
    str_t *(*render)(task_t *task, const sight_t *sight, ids_t ids);

    /* Each entry takes statements of its own, so a page does not read on past hidden ones. */
    bool costly;
};

typedef struct {
    str_t *rows;
    size_t count;
    bool has_next;
    cursor_t next;
    cursor_t newer;
} page_t;

/* `now` is a time from before the reading. */
[[nodiscard]] bool page_read(task_t *task, const list_t *list, const cursor_t *cursor, size_t limit,
                             usec_t now, page_t *page);

/* Adds `data` to an open object. Empty rows are left out. */
void page_emit_rows(buf_t *out, const str_t *rows, size_t count);

/* Adds `data`, `next` and `newer`. */
void page_emit(buf_t *out, const list_t *list, const page_t *page);
