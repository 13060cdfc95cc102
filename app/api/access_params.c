#include "api/access_params.h"

#include "base/log_scrub.h"

constexpr int MAX_TEXT = 64;    /* bytes of one value */
constexpr int MAX_ELEMENTS = 3; /* of a list */
constexpr int MAX_TOTAL = 1024; /* bytes, after which no field is begun */

typedef struct {
    buf_t *line;
    size_t limit; /* on the line's length */
} writer_t;

static void emit_fields(const writer_t *writer, const shape_t *shape, const void *values);

static void emit_count(buf_t *line, const char *key, size_t count, const char *unit)
{
    emit_key(line, key);
    buf_printf(line, "\"[%zu %s]\"", count, unit);
}

/* The name counts too, in case somebody forgets the flag. */
static bool is_secret(const field_t *field)
{
    static const char *const words[] = {"password", "token", "secret", "key"};
    bool secret = field->flags & FIELD_SECRET;

    for (size_t i = 0; !secret && field->type == FIELD_TEXT && i < COUNT_OF(words); i++) {
        secret = strstr(field->name, words[i]) != nullptr;
    }
    return secret;
}

/* A URL can hold a credential before its host, in its path and in its query. */
static void emit_plain_text(buf_t *line, const char *key, str_t text)
{
    const char *slashes = text.len > 0 ? memmem(text.ptr, text.len, "://", 3) : nullptr;

    if (slashes != nullptr) {
        const size_t start = (size_t)(slashes + 3 - text.ptr);
        str_t rest = {text.ptr + start, text.len - start};
        str_t host = str_cut(&rest, '/');

        host = str_cut(&host, '?');
        text.len = start + (str_contains(host, STR("@")) ? 0 : host.len);
    }
    log_emit_scrubbed(line, key, text, MAX_TEXT);
}

static void emit_single(const writer_t *writer, const char *key, const field_t *field,
                        const value_t *value)
{
    buf_t *line = writer->line;

    switch (field->type) {
    case FIELD_INT:
        emit_int(line, key, value->number);
        break;
    case FIELD_BOOL:
        emit_bool(line, key, value->flag);
        break;
    case FIELD_JSON:
        emit_count(line, key, value->text.len, "bytes");
        break;
    case FIELD_OBJECT:
        emit_open(line, key, '{');
        emit_fields(writer, field->shape, value->object);
        emit_close(line, '}');
        break;
    default:
        emit_plain_text(line, key, value->text);
    }
}

static void emit_list(const writer_t *writer, const field_t *field, const value_t *list)
{
    emit_open(writer->line, field->name, '[');
    for (size_t i = 0; i < MIN(list->count, MAX_ELEMENTS); i++) {
        emit_single(writer, nullptr, field, &list->items[i]);
    }
    if (list->count > MAX_ELEMENTS) {
        emit_count(writer->line, nullptr, list->count - MAX_ELEMENTS, "more");
    }
    emit_close(writer->line, ']');
}

/* Maps and free-form JSON may hold anything, so only their size is shown. */
static void emit_field(const writer_t *writer, const field_t *field, const value_t *value)
{
    if (value->null) {
        emit_null(writer->line, field->name);
    } else if (is_secret(field)) {
        emit_text(writer->line, field->name, LOG_REMOVED);
    } else if (field->flags & FIELD_MAP) {
        emit_count(writer->line, field->name, value->count, "entries");
    } else if (field->flags & FIELD_LIST) {
        emit_list(writer, field, value);
    } else {
        emit_single(writer, field->name, field, value);
    }
}

static void emit_fields(const writer_t *writer, const shape_t *shape, const void *values)
{
    for (size_t part = 0; part < SHAPE_MAX_PARTS && shape->parts[part] != nullptr; part++) {
        for (const field_t *field = shape->parts[part]; field->name != nullptr; field++) {
            const value_t *value = field_value(field, values);

            if (value->given && writer->line->len < writer->limit) {
                emit_field(writer, field, value);
            }
        }
    }
}

/* A path has no flags, so an argument is taken for a secret unless its name is known. */
static void emit_path(buf_t *line, const call_t *call)
{
    static const char *const harmless[] = {"id",   "user",     "device_id", "topic",
                                           "pool", "provider", "name",      nullptr};
    str_t pattern = str_from(call->route->path);

    for (size_t i = 0; i < PATH_MAX_ARGS && call->args[i].len > 0; i++) {
        str_cut(&pattern, '{');

        const str_t name = str_cut(&pattern, '}');

        emit_data_key(line, name);
        log_emit_scrubbed(line, nullptr,
                          str_index(name, harmless) >= 0 ? call->args[i] : STR(LOG_REMOVED),
                          MAX_TEXT);
    }
}

/* Takes back an object that was opened at `start` and has stayed empty. */
static void close_unless_empty(buf_t *line, size_t start)
{
    if (line->ptr[line->len - 1] == '{') {
        line->len = start;
    } else {
        emit_close(line, '}');
    }
}

static void emit_input(const writer_t *writer, const char *key, const shape_t *shape,
                       const void *values)
{
    const size_t start = writer->line->len;

    if (shape != nullptr && values != nullptr) {
        emit_open(writer->line, key, '{');
        emit_fields(writer, shape, values);
        close_unless_empty(writer->line, start);
    }
}

void access_params_emit(buf_t *line, const call_t *call)
{
    const size_t start = line->len;
    const writer_t writer = {line, start + MAX_TOTAL};

    if (call->route == nullptr) {
        return;
    }

    emit_open(line, "params", '{');
    emit_path(line, call);
    if (!(call->route->flags & ROUTE_OWN_QUERY)) {
        emit_input(&writer, "query", call->route->query, call->query);
        emit_input(&writer, "body", call->route->body, call->body);
    }
    close_unless_empty(line, start);
}
