#include "entity/entity.h"

#include "base/emit.h"
#include "cache/pin.h"

static bool holds_text(const field_t *field)
{
    return (field->type == FIELD_TEXT || field->type == FIELD_JSON) &&
           !(field->flags & FIELD_UNKEPT);
}

uint64_t entity_layout(const cache_kind_t *kind)
{
    const entity_t *entity = kind->context;
    uint64_t layout = entity->size + kind->version;

    for (const field_t *field = entity->fields; field->name != nullptr; field++) {
        const uint64_t form[] = {field->type, field->flags, field->offset};

        layout = str_hash(STR_OF(form), str_hash(str_from(field->name), layout));
    }
    return layout;
}

static const char *choice_name(const field_t *field, uint64_t index)
{
    const char *const *choice = field->choices;

    for (; index > 0 && choice[1] != nullptr; index--) {
        choice++;
    }
    return *choice;
}

static void emit_cell(buf_t *json, const field_t *field, str_t cell)
{
    if (cell.ptr == nullptr) {
        emit_raw(json, field->name, field->flags & FIELD_NULLABLE ? STR("null") : STR("\"\""));
    } else if (field->type == FIELD_TEXT) {
        emit_str(json, field->name, cell);
    } else if (field->type == FIELD_BOOL) {
        emit_bool(json, field->name, cell_u64(cell) != 0);
    } else if (field->type == FIELD_ID) {
        emit_id(json, field->name, cell_u64(cell));
    } else if (field->type == FIELD_TIME) {
        emit_time(json, field->name, cell_i64(cell));
    } else if (field->type == FIELD_CHOICE) {
        emit_text(json, field->name, choice_name(field, cell_u64(cell)));
    } else {
        emit_raw(json, field->name, cell);
    }
}

/* In a stored record a string's `ptr` is unused: the strings follow in the order of fields. */
static void store_cell(buf_t *record, const field_t *field, str_t cell)
{
    void *member = record->ptr + field->offset;

    if (holds_text(field)) {
        ((str_t *)member)->len = cell.len;
        buf_add(record, cell);
    } else if (field->type == FIELD_BOOL) {
        *(bool *)member = cell_u64(cell) != 0;
    } else if (field->type == FIELD_CHOICE) {
        *(int *)member = (int)cell_i64(cell);
    } else {
        *(int64_t *)member = cell_i64(cell);
    }
}

static str_t build_record(arena_t *arena, const entity_t *entity, const str_t *cells)
{
    buf_t record = {.arena = arena};
    buf_t json = {.arena = arena};

    memset(buf_reserve(&record, entity->size), 0, entity->size);
    record.len = entity->size;

    for (const field_t *field = entity->fields; field->name != nullptr; field++, cells++) {
        if (!(field->flags & FIELD_HIDDEN)) {
            emit_cell(&json, field, *cells);
        }
        if (!(field->flags & FIELD_UNKEPT)) {
            store_cell(&record, field, *cells);
        }
    }
    buf_add(&record, buf_str(&json));
    return buf_str(&record);
}

/* Points the struct at its strings. The bytes are the caller's own copy. */
static const void *open_record(const entity_t *entity, str_t record)
{
    char *start = (char *)record.ptr;
    size_t at = entity->size;

    if (record.len < entity->size) {
        return nullptr;
    }
    for (const field_t *field = entity->fields; field->name != nullptr; field++) {
        if (holds_text(field)) {
            str_t *text = (str_t *)(start + field->offset);

            text->ptr = start + at;
            text->len = MIN(text->len, record.len - at);
            at += text->len;
        }
    }

    ((entity_head_t *)start)->json = (str_t){start + at, record.len - at};
    return start;
}

/* `ids` are sorted and distinct. */
static bool read_records(task_t *task, const entity_t *entity, ids_t ids, const char *lock,
                         str_t *records)
{
    sql_t columns = sql_new(&task->arena);
    rows_t rows;

    for (const field_t *field = entity->fields; field->name != nullptr; field++) {
        sql_add(&columns,
                SQL(", ?", sql_raw(field->column != nullptr ? field->column : field->name)));
    }
    if (!db_select(task, &rows,
                   SQL("SELECT id? FROM ? FORCE INDEX (PRIMARY) WHERE id IN (?) AND ? ?", &columns,
                       sql_raw(entity->table), ids, entity_condition(entity), sql_raw(lock)))) {
        return false;
    }

    for (size_t i = 0; i < rows.count; i++) {
        const str_t *cells = rows_at(&rows, i);

        records[ids_find(ids, cell_u64(cells[0]))] = build_record(&task->arena, entity, cells + 1);
    }
    return true;
}

bool entity_load(task_t *task, const cache_kind_t *kind, const cache_key_t *keys, size_t count,
                 str_t *values)
{
    return read_records(task, kind->context, cache_key_ids(task, keys, count), "", values);
}

const void **entity_get_all(task_t *task, const entity_t *entity, ids_t ids)
{
    const str_t *records = cache_get_ids(task, &entity->cache, ids);
    const void **found = arena_alloc(&task->arena, ids.count * sizeof(*found));

    if (records == nullptr) {
        return nullptr;
    }
    for (size_t i = 0; i < ids.count; i++) {
        found[i] = open_record(entity, records[i]);
    }
    return found;
}

bool entity_not_found(task_t *task, const entity_t *entity)
{
    return FAIL(task, PROBLEM_NOT_FOUND, "there is no such %s", entity->cache.name);
}

static const void *only_one(task_t *task, const entity_t *entity, const void **found)
{
    if (found != nullptr && found[0] == nullptr) {
        entity_not_found(task, entity);
    }
    return found != nullptr ? found[0] : nullptr;
}

const void *entity_get(task_t *task, const entity_t *entity, uint64_t id)
{
    return only_one(task, entity, entity_get_all(task, entity, IDS_ONE(id)));
}

const void **entity_lock_all(task_t *task, const entity_t *entity, ids_t ids)
{
    ids_t sorted = ids_copy(&task->arena, ids);
    str_t *records = ARENA_NEW(&task->arena, str_t, ids.count);
    const void **found = ARENA_NEW(&task->arena, const void *, ids.count);

    ids_sort_unique(&sorted);
    if (!read_records(task, entity, sorted, "ORDER BY id FOR UPDATE", records)) {
        return nullptr;
    }
    for (size_t i = 0; i < ids.count; i++) {
        found[i] = open_record(entity, records[ids_find(sorted, ids.at[i])]);
    }
    return found;
}

const void *entity_lock(task_t *task, const entity_t *entity, uint64_t id)
{
    return only_one(task, entity, entity_lock_all(task, entity, IDS_ONE(id)));
}

static str_t record_of_zeros(arena_t *arena, const entity_t *entity)
{
    buf_t cells = {.arena = arena};

    for (const field_t *field = entity->fields; field->name != nullptr; field++) {
        buf_add(&cells, STR_OF(STR("0")));
    }
    return build_record(arena, entity, (const str_t *)cells.ptr);
}

bool entity_pin_new(task_t *task, const entity_t *entity, const entity_t *counts, ids_t ids,
                    task_t *const *owners)
{
    const str_t zeros = record_of_zeros(&task->arena, counts);
    str_t *records = ARENA_NEW(&task->arena, str_t, ids.count);
    ids_t sorted = ids_copy(&task->arena, ids);

    ids_sort(&sorted);
    if (!read_records(task, entity, sorted, "", records)) {
        return false;
    }
    for (size_t i = 0; i < ids.count; i++) {
        pin_put(owners[i], &entity->cache, ids.at[i], records[ids_find(sorted, ids.at[i])]);
        pin_put(owners[i], &counts->cache, ids.at[i], zeros);
    }
    return true;
}

bool entity_lock_present(task_t *task, const entity_t *entity, ids_t ids)
{
    ids_t found = {};

    ids_sort_unique(&ids);
    return ids.count == 0 ||
           (db_select_ids(task, &found,
                          SQL("SELECT id FROM ? FORCE INDEX (PRIMARY) WHERE id IN (?) AND ? ORDER "
                              "BY id FOR UPDATE",
                              sql_raw(entity->table), ids, entity_condition(entity))) &&
            (found.count == ids.count || entity_not_found(task, entity)));
}

void entity_queue_lock(task_t *task, const entity_t *entity, ids_t ids)
{
    if (ids.count > 0) {
        db_queue(
            task,
            SQL("SELECT id FROM ? FORCE INDEX (PRIMARY) WHERE id IN (?) ORDER BY id FOR UPDATE",
                sql_raw(entity->table), ids));
    }
}
