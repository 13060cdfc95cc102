/*
 * The inbox: who followed a user, and who liked or commented on their items.
 *
 * A row gathers notices of one kind about one item for as long as it is unread. It keeps its place
 * in the list meanwhile, so that scrolling never repeats or skips it.
 */
#pragma once

#include "list/page.h"

/* The numbers are stored. */
typedef enum {
    NOTICE_FOLLOW,
    NOTICE_LIKE,
    NOTICE_COMMENT,
    NOTICE_REPLY,
} notice_kind_t;

/* A row holds at most this many notices, and the next one starts another. */
constexpr int INBOX_ROW_SIZE = 1000;

extern const shape_t inbox_row_shape;
extern const timeline_t inbox_timeline;

/* Fills in everything but the list's name. */
void inbox_open(task_t *task, const sight_t *sight, list_t *list);

/* The unread rows that the viewer would see, among the newest hundred. */
[[nodiscard]] bool inbox_count_unread(task_t *task, const sight_t *sight, int64_t *unread);

/* Marks the rows up to and including one as read; with `row` 0, all. */
[[nodiscard]] bool inbox_mark_read(task_t *task, uint64_t user, uint64_t row);

void inbox_outdate_row(task_t *task, uint64_t row);

/* Starts the duties that fill inboxes from events. */
void inbox_start_worker(void);
