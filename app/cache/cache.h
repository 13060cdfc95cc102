/*
 * Reads through three tiers: process memory, Memcached and MySQL. A read never returns a value
 * older than a write that was answered on this host, unless its kind `may_lag`. A miss is loaded
 * once however many ask for it. docs/architecture.md explains how.
 */
#pragma once

#include "base/ids.h"
#include "base/task.h"
#include "cache/settings.h"

typedef struct cache_key {
    uint64_t id;
    uint64_t other; /* the second id of a pair, or 0 */
    str_t name;     /* for the loader alone; see cache_key_named() */
} cache_key_t;

/* A key for text that users choose. Its two numbers are a keyed hash of the text. */
cache_key_t cache_key_named(str_t name);

typedef struct cache_kind cache_kind_t;

struct cache_kind {
    /* Names the kind on every host and in every release, so that their writes outdate its keys. */
    const char *name;

    /* Changes with the values' layout, or with when they are empty, so no release misreads any. */
    uint64_t (*layout)(const cache_kind_t *kind); /* or null, to use `version` */
    uint32_t version;

    /* A count: while it changes many times a second, a value may be shown up to a second late. */
    bool may_lag;

    /* Its readers expect absent values, so the hot set gives one for a key that it lacks. */
    bool may_be_absent;

    /* Its loader may be given the keys of several requests at once. */
    bool loads_for_many;

    /* Values that are seldom wanted twice stay out of Memcached. */
    bool local_only;

    /* Outdating an id of that kind outdates every key of this kind that has the id. Or null. */
    const cache_kind_t *outdated_with;

    /*
     * Loads a batch in a fixed number of statements. The keys are distinct, and sorted by id. An
     * empty value, as they all start, is absent. Leave it so for what does not exist: making a
     * thing need not outdate its new key, so a replica may lack it, and only absence is checked
     * again.
     */
    bool (*load)(task_t *task, const cache_kind_t *kind, const cache_key_t *keys, size_t count,
                 str_t *values);
    const void *context; /* for `layout` and `load` */
};

static inline uint64_t cache_layout(const cache_kind_t *kind)
{
    return kind->layout != nullptr ? kind->layout(kind) : kind->version;
}

/*
 * Gets a value for each key, as a private copy in the task's arena that is aligned for any type.
 * Keys may repeat. Inside a transaction a miss is read from it, and is not kept.
 */
[[nodiscard]] bool cache_get(task_t *task, const cache_kind_t *kind, const cache_key_t *keys,
                             size_t count, str_t *values);

/* The same for keys that are single ids. Id 0 is absent. Null on failure. */
str_t *cache_get_ids(task_t *task, const cache_kind_t *kind, ids_t ids);

/* For a loader: the ids of its keys. */
ids_t cache_key_ids(task_t *task, const cache_key_t *keys, size_t count);

/* Notes that the open transaction changes, makes or deletes what a key stands for. */
void cache_outdate_key(task_t *task, const cache_kind_t *kind, cache_key_t key);

static inline void cache_outdate(task_t *task, const cache_kind_t *kind, uint64_t id)
{
    cache_outdate_key(task, kind, (cache_key_t){.id = id});
}

/*
 * Notes that the open transaction hides these entities from the public, so that no host's hot set
 * shows them again.
 */
void cache_withdraw(task_t *task, ids_t ids);

/* Joins the host's version table. It needs neither MySQL nor Memcached to be up. */
[[nodiscard]] bool cache_open(task_t *task);

/* Starts the duties that follow the event log and probe Memcached. For roles. */
void cache_watch(void);

/* Whether the host has read the event log yet. Until then nothing is cached. */
bool cache_has_started(void);

/* How many Memcached nodes are out of service. */
size_t cache_nodes_down(void);
