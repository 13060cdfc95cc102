/* An audience as a caller spells it. */
#pragma once

#include "base/task.h"
#include "push/audience/audience.h"
#include "push/lookup.h"

typedef struct {
    value_t users;
    value_t devices;
    value_t followers_of;
    value_t group;
    value_t topic;
    value_t all;
    value_t saved;
    value_t filter;
} audience_spec_t;

extern const shape_t audience_spec_shape;

/* That it is of exactly one kind. `field` names the spec in problems, here and below. */
[[nodiscard]] bool audience_spec_check(task_t *task, const char *field,
                                       const audience_spec_t *spec);

/* The listed users or devices that do not exist. They are skipped. */
typedef struct {
    str_t *at;
    size_t count;
} unknown_t;

[[nodiscard]] bool audience_from_spec(task_t *task, const char *field, const audience_spec_t *spec,
                                      audience_t *audience, unknown_t *unknown);

/*
 * For many specs at once: announce them all, and the users and devices that they name are looked up
 * together when the first is turned into an audience.
 */
typedef struct {
    task_t *task;
    lookup_t users;    /* ids, by reference */
    lookup_t devices;  /* owners, by device id */
    buf_t new_users;   /* str_t: those that are not looked up yet */
    buf_t new_devices; /* roster_entry_t */
    size_t listed;     /* in the specs that have been turned into audiences */
} names_t;

names_t audience_names_new(task_t *task);
void audience_names_add(names_t *names, const audience_spec_t *spec);
[[nodiscard]] bool audience_from_names(names_t *names, const char *field,
                                       const audience_spec_t *spec, audience_t *audience,
                                       unknown_t *unknown);
