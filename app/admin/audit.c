#include "admin/audit.h"

#include "admin/settings.h"
#include "base/emit.h"
#include "base/text.h"
#include "http/json.h"
#include "store/id.h"

constexpr int MAX_ADDRESS = 64;
constexpr int MAX_SUBJECT = 300;
constexpr int MAX_VALUE = 4096; /* bytes of JSON */
constexpr int PRUNE_BATCH = 500;

static const field_t fields[] = {
    {FIELD_NAMED("id", ID), .flags = FIELD_UNKEPT},
    {FIELD_NAMED("created_at", TIME), .flags = FIELD_UNKEPT},
    {FIELD_NAMED("operator", TEXT), .flags = FIELD_UNKEPT | FIELD_NULLABLE},
    {FIELD_NAMED("address", TEXT), .flags = FIELD_UNKEPT | FIELD_NULLABLE},
    {FIELD_NAMED("action", TEXT), .flags = FIELD_UNKEPT},
    {FIELD_NAMED("subject", TEXT), .flags = FIELD_UNKEPT | FIELD_NULLABLE},
    {FIELD_NAMED("input", JSON), .flags = FIELD_UNKEPT | FIELD_NULLABLE},
    {FIELD_NAMED("status", INT), .flags = FIELD_UNKEPT},
    {},
};

static const entity_t audit_entity = {
    .table = "audit_entries",
    .fields = fields,
    .size = sizeof(entity_head_t),
    .cache = {ENTITY_CACHE(audit_entity, "audit entry")},
};

const timeline_t audit_timeline = {
    .table = "audit_entries",
    .index = "by_time",
    .owner = "log",
    .time = "created_at",
    .id = "id",
    TIMELINE_CACHES(audit_timeline, "audit log"),
};

static str_t *render(task_t *task, const sight_t *, ids_t ids)
{
    const void **entries = entity_get_all(task, &audit_entity, ids);
    str_t *rows = ARENA_NEW(&task->arena, str_t, ids.count);

    for (size_t i = 0; entries != nullptr && i < ids.count; i++) {
        const entity_head_t *entry = entries[i];

        if (entry != nullptr) {
            rows[i] = str_printf(&task->arena, "{%.*s}", STR_ARG(entry->json));
        }
    }
    return entries != nullptr ? rows : nullptr;
}

const view_t audit_view = {.entity = &audit_entity, .render = render};

str_t audit_input(task_t *task, const shape_t *shape, str_t body)
{
    buf_t kept = {.arena = &task->arena};
    json_object *tree = nullptr;

    /* The route will refuse such a body, and say why. */
    if (shape == nullptr || !json_parse(task, body, &tree)) {
        task_excuse(task, task->problem.kind);
        return STR("");
    }

    emit_open(&kept, nullptr, '{');
    for (size_t i = 0; shape_field(shape, i) != nullptr; i++) {
        const field_t *field = shape_field(shape, i);
        json_object *value = json_member(tree, field->name);

        if (value != nullptr && !(field->flags & FIELD_SECRET)) {
            const str_t json = json_compact(value);

            emit_raw(&kept, field->name,
                     json.len <= MAX_VALUE ? json
                                           : str_printf(&task->arena, "\"(%zu bytes)\"", json.len));
        }
    }
    emit_close(&kept, '}');
    return buf_str(&kept);
}

/* What comes from a request has not been validated yet, and the column takes only UTF-8. */
static sql_arg_t storable(str_t text, size_t size)
{
    return sql_or_null(text_length(text) > 0 ? text_truncate(text, size) : STR(""));
}

static bool insert_entry(task_t *task, void *arg)
{
    const audit_entry_t *entry = arg;

    db_queue(task,
             SQL("INSERT INTO audit_entries "
                 "(id, created_at, operator, address, action, subject, input, status) "
                 "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                 entry->id, txn_now(task), sql_or_null(entry->operator_name),
                 storable(entry->address, MAX_ADDRESS), entry->action,
                 storable(entry->subject, MAX_SUBJECT), sql_or_null(entry->input), entry->status));
    timeline_outdate(task, &audit_timeline, AUDIT_LOG);
    return true;
}

bool audit_add(task_t *task, audit_entry_t *entry)
{
    return id_next(task, &entry->id) && txn_run(task, insert_entry, entry);
}

static bool update_entry(task_t *task, void *arg)
{
    const audit_entry_t *entry = arg;

    db_queue(task, SQL("UPDATE audit_entries SET status = ?, subject = ? WHERE id = ?",
                       entry->status, storable(entry->subject, MAX_SUBJECT), entry->id));
    entity_outdate(task, &audit_entity, entry->id);
    return true;
}

bool audit_complete(task_t *task, audit_entry_t *entry)
{
    return txn_run(task, update_entry, entry);
}

static bool delete_entries(task_t *task, void *arg)
{
    const ids_t *ids = arg;

    db_queue(task, SQL("DELETE FROM audit_entries WHERE id IN (?)", *ids));
    for (size_t i = 0; i < ids->count; i++) {
        entity_outdate(task, &audit_entity, ids->at[i]);
    }
    timeline_outdate(task, &audit_timeline, AUDIT_LOG);
    return true;
}

bool audit_prune(task_t *task, const void *, bool *more)
{
    ids_t old;

    if (!db_select_ids(task, &old,
                       SQL("SELECT id FROM audit_entries WHERE log = ? AND created_at < ? LIMIT ?",
                           AUDIT_LOG, clock_now() - admin_settings.audit_retention, PRUNE_BATCH))) {
        return false;
    }
    *more = old.count == PRUNE_BATCH;
    return old.count == 0 || txn_run(task, delete_entries, &old);
}
