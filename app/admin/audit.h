/*
 * The audit log. An entry is written before its change and completed after it, so no change goes
 * unrecorded, even if the process dies between the two.
 */
#pragma once

#include "entity/timeline.h"
#include "entity/view.h"

/* The one owner of `audit_timeline`. */
constexpr uint64_t AUDIT_LOG = 1;

typedef struct {
    uint64_t id;
    str_t operator_name; /* empty for the command line */
    str_t address;
    const char *action; /* a route's name */
    str_t subject;      /* what was acted on, or made */
    str_t input;        /* from audit_input() */
    uint16_t status;    /* HTTP, or 0 while the outcome is not known */
} audit_entry_t;

extern const timeline_t audit_timeline;
extern const view_t audit_view;

/* What is kept of a JSON body: the fields of `shape`, less secrets and very long values. */
str_t audit_input(task_t *task, const shape_t *shape, str_t body);

/* Gives the entry its id. */
[[nodiscard]] bool audit_add(task_t *task, audit_entry_t *entry);

/* Stores the entry's status and subject. */
[[nodiscard]] bool audit_complete(task_t *task, audit_entry_t *entry);

/* Deletes a bounded number of old entries. A duty's step. */
bool audit_prune(task_t *task, const void *arg, bool *more);
