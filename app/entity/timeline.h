/* Ids in order of (time, id), read from an index by position and never by offset. */
#pragma once

#include "cache/cache.h"

typedef struct {
    usec_t time;
    uint64_t id;
} entry_t;

/* Positions beyond every entry. */
#define ENTRY_TOP ((entry_t){INT64_MAX, 0})
#define ENTRY_BOTTOM ((entry_t){0, 0})

static inline int entry_compare(entry_t a, entry_t b)
{
    return a.time != b.time ? COMPARE(a.time, b.time) : COMPARE(a.id, b.id);
}

typedef struct {
    const char *table;
    const char *index; /* on the three columns, in this order */
    const char *owner;
    const char *time;
    const char *id;
    const char *only; /* " AND ...", to fix a further column that precedes the time; or null */

    /* A timeline without these is always read from the database. */
    cache_kind_t head;    /* the newest entries of an owner */
    cache_kind_t stretch; /* any others that were asked for */
} timeline_t;

/* The caches of the timeline `self`. */
#define TIMELINE_CACHES(self, name_literal)      \
    .head = {.name = (name_literal),             \
             .loads_for_many = true,             \
             .load = timeline_load,              \
             .context = &(self)},                \
    .stretch = {.name = name_literal " stretch", \
                .local_only = true,              \
                .outdated_with = &(self).head,   \
                .load = timeline_load,           \
                .context = &(self)}

bool timeline_load(task_t *task, const cache_kind_t *kind, const cache_key_t *keys, size_t count,
                   str_t *values);

/* What to read: up to `limit` entries beyond `from`. */
typedef struct {
    entry_t from;
    int32_t direction; /* 1 towards newer, -1 towards older */
    uint32_t limit;
} span_t;

/* Whether a reader going that way meets `a` before `b`. */
static inline bool span_precedes(const span_t *span, entry_t a, entry_t b)
{
    return entry_compare(a, b) * span->direction < 0;
}

/* Every entry from the span's start up to `reached`, in the order of reading. */
typedef struct {
    entry_t *entries;
    size_t count;
    entry_t reached;
    bool ended; /* there is nothing beyond */
} slice_t;

/* Merges the timelines of some owners. An entry that several have comes once. */
[[nodiscard]] bool timeline_read(task_t *task, const timeline_t *timeline, ids_t owners,
                                 const span_t *span, slice_t *slice);

/* The same, for timelines that are read once. */
[[nodiscard]] bool timeline_read_uncached(task_t *task, const timeline_t *timeline, ids_t owners,
                                          const span_t *span, slice_t *slice);

static inline void timeline_outdate(task_t *task, const timeline_t *timeline, uint64_t owner)
{
    cache_outdate(task, &timeline->head, owner);
}

/* With room for the span's entries. */
slice_t slice_empty(task_t *task, const span_t *span);

/* Puts an entry in its place among the first `limit`. False if it is beyond them all. */
bool slice_offer(slice_t *slice, const span_t *span, entry_t entry);

/* Adds what `slice` has room for of `other`, which timeline_read() gave for the same span. */
void slice_absorb(slice_t *slice, const span_t *span, const slice_t *other);

ids_t slice_ids(task_t *task, const slice_t *slice);
