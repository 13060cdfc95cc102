/*
 * An entity's fields are declared once. That drives its SELECT, its cache record and its JSON.
 *
 * A record is the entity's struct followed by its strings, the first being its fields as JSON
 * members that are already escaped. So a hit parses nothing, and a reply is mostly copying. Members
 * are str_t (text, JSON), int64_t (int), bool, uint64_t (id), usec_t (time) or an enum (choice).
 */
#pragma once

#include "base/field.h"
#include "cache/cache.h"
#include "entity/viewer.h"
#include "store/txn.h"

/* How every entity's struct starts. */
typedef struct {
    str_t json;
} entity_head_t;

typedef struct {
    const char *table;     /* whose primary key is `id` */
    const char *condition; /* rows that fail it are absent; or null */
    const field_t *fields;
    size_t size;
    cache_kind_t cache;
} entity_t;

/* The `cache` of the entity `self`. */
#define ENTITY_CACHE(self, kind_name)                                                            \
    .name = (kind_name), .layout = entity_layout, .may_be_absent = true, .loads_for_many = true, \
    .load = entity_load, .context = &(self)

uint64_t entity_layout(const cache_kind_t *kind);
bool entity_load(task_t *task, const cache_kind_t *kind, const cache_key_t *keys, size_t count,
                 str_t *values);

static inline sql_arg_t entity_condition(const entity_t *entity)
{
    return sql_raw(entity->condition != nullptr ? entity->condition : "TRUE");
}

/* A struct for each id, or null where there is none. Null on failure. */
const void **entity_get_all(task_t *task, const entity_t *entity, ids_t ids);

/* One that must exist. Null with PROBLEM_NOT_FOUND if it does not. */
const void *entity_get(task_t *task, const entity_t *entity, uint64_t id);

/*
 * The same, but from the open transaction, with the rows locked. To keep clear of deadlocks, lock
 * users first, then groups, items and comments.
 */
const void *entity_lock(task_t *task, const entity_t *entity, uint64_t id);
const void **entity_lock_all(task_t *task, const entity_t *entity, ids_t ids);

/*
 * For rows that the open transaction has just inserted, as its last step: gives each of `owners`
 * the entity with its id, and its `counts` as zeros, so that their replies load nothing.
 */
[[nodiscard]] bool entity_pin_new(task_t *task, const entity_t *entity, const entity_t *counts,
                                  ids_t ids, task_t *const *owners);

/* Locks rows without reading them, and fails with PROBLEM_NOT_FOUND unless all are there. */
[[nodiscard]] bool entity_lock_present(task_t *task, const entity_t *entity, ids_t ids);

/* Locks rows without reading them, absent entities' too. It travels with the next statement. */
void entity_queue_lock(task_t *task, const entity_t *entity, ids_t ids);

/* Fails in the words that an absent entity gives, so that a hidden one cannot be told from it. */
bool entity_not_found(task_t *task, const entity_t *entity);

static inline void entity_outdate(task_t *task, const entity_t *entity, uint64_t id)
{
    cache_outdate(task, &entity->cache, id);
}

/* `column = value, ...` for each given field of `input` that names its column. */
sql_t entity_assignments(task_t *task, const shape_t *shape, const void *input);

/* For an INSERT: `column, ` for each field that names its column, and likewise `input`'s values. */
sql_t entity_columns(task_t *task, const shape_t *shape);
sql_t entity_values(task_t *task, const shape_t *shape, const void *input);

/* Queues an UPDATE of one row, if there is anything to set, and outdates its record. */
void entity_update(task_t *task, const entity_t *entity, uint64_t id, const sql_t *assignments);

typedef bool entity_deletion_t(task_t *task, const viewer_t *viewer, uint64_t id);

/* Runs a deletion in a transaction. For a day, the same caller's repeat succeeds too. */
[[nodiscard]] bool entity_delete_once(task_t *task, const viewer_t *viewer, uint64_t id,
                                      entity_deletion_t *deletion);

/* Rows that several entities share. */
constexpr int CUSTOM_MAX = 8192; /* bytes */
constexpr int URL_MAX = 2000;

#define CUSTOM_FIELD                                                     \
    FIELD_NAMED("custom", JSON), .flags = FIELD_UNKEPT | FIELD_NULLABLE, \
        .doc = "The app's own data."

#define CUSTOM_INPUT(owner)                                                                     \
    FIELD(owner, custom, JSON), .flags = FIELD_NULLABLE, .max = CUSTOM_MAX, .column = "custom", \
        .doc = "The app's own data. It is replaced whole."

/* For field_t's `check`: an http or https URL, so that no client is handed a script to open. */
const char *url_check(str_t url);
