/* Filters narrow an audience by what its devices say about themselves. All parts must match. */
#pragma once

#include "base/field.h"
#include "store/sql.h"

typedef struct {
    value_t platform;
    value_t provider;
    value_t app_version;
    value_t os_version;
    value_t locale;
    value_t timezone;
    value_t last_seen;
    value_t tags;
} filter_t;

constexpr int FILTER_PARTS = sizeof(filter_t) / sizeof(value_t);

extern const shape_t filter_shape;

/*
 * One part as a condition on the device `d`. Empty if the filter does not have that part. `now` is
 * what days are counted back from.
 */
sql_t filter_part_sql(arena_t *arena, const filter_t *filter, size_t part, usec_t now);

/* The whole of it. A null filter matches everything. */
sql_t filter_sql(arena_t *arena, const filter_t *filter, usec_t now);

/* The parts of `over`, and those of `under` that it lacks. Either may be null. */
const filter_t *filter_merge(arena_t *arena, const filter_t *under, const filter_t *over);

/* As the JSON that input_from_json() reads back. Empty for null. */
str_t filter_json(arena_t *arena, const filter_t *filter);
