/* The relations, with one form and one way to change. social.h and membership.h have the rules. */
#pragma once

#include "entity/counter.h"
#include "entity/events.h"
#include "entity/timeline.h"

typedef struct {
    const char *table;
    const entity_t *target;
    timeline_t by_actor;    /* the targets of a user */
    timeline_t by_target;   /* the users of a target */
    counter_t actor_count;  /* zeroed for none */
    counter_t target_count; /* the same */
    event_type_t added;     /* or 0 */
    event_type_t removed;   /* or 0 */
    bool in_actor_circle;
    bool in_target_circle;
    bool barred_by_block;
} relation_t;

extern const relation_t follows;
extern const relation_t blocks;
extern const relation_t mutes;
extern const relation_t likes;
extern const relation_t members;
extern const relation_t departures; /* from private groups, by the member's own choice */

typedef enum {
    EDGE_UNCHANGED, /* it already was as wanted */
    EDGE_CHANGED,
    EDGE_NO_END,  /* the actor or the target does not exist, or they are one */
    EDGE_BLOCKED, /* one of the two blocks the other */
    EDGE_AT_LIMIT,
} edge_outcome_t;

typedef struct {
    uint64_t actor;
    uint64_t target;
    usec_t created_at; /* 0 for now */
    bool wanted;       /* add it, or else remove it */
    edge_outcome_t outcome;
} edge_t;

typedef enum {
    RELATION_SILENT = 1 << 0,    /* tell nobody of new edges */
    RELATION_UNLIMITED = 1 << 1, /* ignore `max_following` */
    RELATION_UNBANNED = 1 << 2,  /* a banned user is no end for a new edge */
} relation_option_t;

/*
 * Applies edges in their order, in the open transaction and a fixed number of round trips, with all
 * counts and caches. It sets each outcome.
 */
[[nodiscard]] bool relation_apply(task_t *task, const relation_t *relation, edge_t *edges,
                                  size_t count, unsigned options);

/* Removes the edges that a SELECT of actor and target found. */
[[nodiscard]] bool relation_remove_rows(task_t *task, const relation_t *relation,
                                        const rows_t *rows);

/* Each removes a bounded number of edges, and sets `*more` if it found any. */
[[nodiscard]] bool relation_clear_actor(task_t *task, const relation_t *relation, uint64_t actor,
                                        bool *more);
[[nodiscard]] bool relation_clear_targets(task_t *task, const relation_t *relation, ids_t targets,
                                          bool *more);
