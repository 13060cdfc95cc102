/* The part of entity.h that takes callers' input to a row, and deletes one. */
#include "entity/entity.h"

static sql_arg_t stored_value(const field_t *field, const value_t *value)
{
    switch (field->type) {
    case FIELD_TEXT:
    case FIELD_JSON:
        return value->null ? sql_raw("NULL") : sql_bytes(value->text);
    case FIELD_BOOL:
        return sql_unsigned(value->flag);
    case FIELD_ID:
        return sql_unsigned(value->id);
    default:
        return sql_signed(value->number);
    }
}

sql_t entity_assignments(task_t *task, const shape_t *shape, const void *input)
{
    sql_t assignments = sql_new(&task->arena);
    const field_t *field = nullptr;

    for (size_t i = 0; (field = shape_field(shape, i)) != nullptr; i++) {
        const value_t *value = field_value(field, input);

        if (value->given && field->column != nullptr) {
            sql_join(&assignments, ", ",
                     SQL("? = ?", sql_raw(field->column), stored_value(field, value)));
        }
    }
    return assignments;
}

sql_t entity_columns(task_t *task, const shape_t *shape)
{
    sql_t columns = sql_new(&task->arena);
    const field_t *field = nullptr;

    for (size_t i = 0; (field = shape_field(shape, i)) != nullptr; i++) {
        if (field->column != nullptr) {
            sql_add(&columns, SQL("?, ", sql_raw(field->column)));
        }
    }
    return columns;
}

sql_t entity_values(task_t *task, const shape_t *shape, const void *input)
{
    sql_t values = sql_new(&task->arena);
    const field_t *field = nullptr;

    for (size_t i = 0; (field = shape_field(shape, i)) != nullptr; i++) {
        const value_t *value = field_value(field, input);

        if (field->column != nullptr) {
            sql_add(&values,
                    SQL("?,", value->given ? stored_value(field, value) : sql_raw("DEFAULT")));
        }
    }
    return values;
}

void entity_update(task_t *task, const entity_t *entity, uint64_t id, const sql_t *assignments)
{
    if (!sql_is_empty(assignments)) {
        db_queue(task, SQL("UPDATE ? SET ? WHERE id = ?", sql_raw(entity->table), assignments, id));
        entity_outdate(task, entity, id);
    }
}

typedef struct {
    entity_deletion_t *deletion;
    const viewer_t *viewer;
    uint64_t id;
} deletion_call_t;

static bool run_deletion(task_t *task, void *arg)
{
    const deletion_call_t *call = arg;

    return call->deletion(task, call->viewer, call->id);
}

bool entity_delete_once(task_t *task, const viewer_t *viewer, uint64_t id,
                        entity_deletion_t *deletion)
{
    const uint64_t who_and_what[] = {viewer->key, viewer->user, id};
    const once_t *outer = task->once;
    const once_t once = {.key = crypto_sign(STR("deletion"), STR_OF(who_and_what))};

    task->once = &once;
    const bool ok =
        txn_once(task, run_deletion, &(deletion_call_t){deletion, viewer, id}, &(ids_t){});

    task->once = outer;
    return ok;
}

const char *url_check(str_t url)
{
    bool ok =
        (str_take_prefix(&url, "https://") || str_take_prefix(&url, "http://")) && url.len > 0;

    for (size_t i = 0; ok && i < url.len; i++) {
        ok = (uint8_t)url.ptr[i] > ' ' && url.ptr[i] != '\x7f';
    }
    return ok ? nullptr : "an http or https URL without spaces";
}
