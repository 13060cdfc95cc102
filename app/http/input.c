#include "http/input.h"

#include <inttypes.h>

#include "base/encode.h"
#include "base/text.h"
#include "http/json.h"

constexpr int MAX_NAME_SHOWN = 64;

/* Where a value stands in the input. It is spelled out only when something is wrong. */
typedef struct place {
    const struct place *parent;
    str_t name;   /* of a member; its `ptr` is null for an element */
    size_t index; /* of an element */
} place_t;

static void spell_place(buf_t *out, const place_t *place)
{
    if (place->parent != nullptr) {
        spell_place(out, place->parent);
    }
    if (place->name.ptr == nullptr) {
        buf_printf(out, "[%zu]", place->index);
    } else {
        buf_printf(out, "%s%.*s", out->len > 0 ? "." : "",
                   STR_ARG(text_truncate(place->name, MAX_NAME_SHOWN)));
    }
}

static bool refuse(task_t *task, problem_kind_t kind, const place_t *place, const char *verb,
                   const char *rest)
{
    buf_t name = {.arena = &task->arena};

    spell_place(&name, place);
    return FAIL_FIELD(task, kind, buf_text(&name), "%s %s %s", buf_text(&name), verb, rest);
}

/* `form` is what a right value looks like, or null if this one is. */
static bool accept_unless(task_t *task, const place_t *place, const char *form)
{
    return form == nullptr || refuse(task, PROBLEM_INVALID_FIELD, place, "must be", form);
}

static value_t *value_in(void *values, const field_t *field)
{
    return (value_t *)((char *)values + field->offset);
}

static bool check_required(task_t *task, const shape_t *shape, void *values, const place_t *parent)
{
    const field_t *field = nullptr;

    for (size_t i = 0; (field = shape_field(shape, i)) != nullptr; i++) {
        if ((field->flags & FIELD_REQUIRED) && !value_in(values, field)->given) {
            return refuse(task, PROBLEM_MISSING_FIELD, &(place_t){parent, str_from(field->name), 0},
                          "is", "required");
        }
    }
    return true;
}

static bool start_items(task_t *task, const field_t *field, size_t count, const place_t *place,
                        value_t *value)
{
    if (field->max_count != 0 && count > field->max_count) {
        return refuse(task, PROBLEM_INVALID_FIELD, place, "must have",
                      str_printf(&task->arena, "at most %zu entries", field->max_count).ptr);
    }
    *value =
        (value_t){.given = true, .items = ARENA_NEW(&task->arena, value_t, count), .count = count};
    return true;
}

static void *read_object(task_t *task, const shape_t *shape, json_object *json,
                         const place_t *parent);

/* Returns null if the JSON type suits the field, else the type that would. */
static const char *check_json_type(const field_t *field, json_object *json)
{
    const json_type type = json_object_get_type(json);

    switch (field->type) {
    case FIELD_INT:
        return type == json_type_int ? nullptr : "a whole number";
    case FIELD_REAL:
        return type == json_type_int || type == json_type_double ? nullptr : "a number";
    case FIELD_BOOL:
        return type == json_type_boolean ? nullptr : "true or false";
    case FIELD_JSON:
    case FIELD_OBJECT:
        return type == json_type_object ? nullptr : "an object";
    default:
        return type == json_type_string ? nullptr : "a string";
    }
}

static bool read_single(task_t *task, const field_t *field, json_object *json, const place_t *place,
                        value_t *value)
{
    if (!accept_unless(task, place, check_json_type(field, json))) {
        return false;
    }

    value->given = true;
    if (field->type == FIELD_OBJECT) {
        value->object = read_object(task, field->shape, json, place);
        return value->object != nullptr;
    }

    const str_t text =
        json_object_is_type(json, json_type_string) ? json_str(json) : json_compact(json);

    if (field->type != FIELD_JSON) {
        return accept_unless(task, place, field_read(&task->arena, field, text, value));
    }

    value->json = json;
    value->text = str_copy(&task->arena, text);
    return field->max == 0 || text.len <= (size_t)field->max ||
           accept_unless(task, place,
                         str_printf(&task->arena, "at most %" PRId64 " bytes", field->max).ptr);
}

static bool read_list(task_t *task, const field_t *field, json_object *json, const place_t *place,
                      value_t *value)
{
    bool ok = json_object_is_type(json, json_type_array)
                  ? start_items(task, field, json_object_array_length(json), place, value)
                  : accept_unless(task, place, "an array");

    for (size_t i = 0; ok && i < value->count; i++) {
        ok = read_single(task, field, json_object_array_get_idx(json, i),
                         &(place_t){.parent = place, .index = i}, &value->items[i]);
    }
    return ok;
}

static bool read_map(task_t *task, const field_t *field, json_object *json, const place_t *place,
                     value_t *value)
{
    if (!json_object_is_type(json, json_type_object)) {
        return accept_unless(task, place, "an object");
    }
    if (!start_items(task, field, (size_t)json_object_object_length(json), place, value)) {
        return false;
    }

    value_t *item = value->items;

    json_object_object_foreach(json, key, member)
    {
        item->key = str_from(key);
        if (!read_single(task, field, member, &(place_t){place, item->key, 0}, item)) {
            return false;
        }
        item++;
    }
    return true;
}

static bool read_member(task_t *task, const field_t *field, json_object *json, const place_t *place,
                        value_t *value)
{
    if (json == nullptr && (field->flags & FIELD_NULLABLE)) {
        *value = (value_t){.given = true, .null = true};
        return true;
    }
    if (field->flags & FIELD_LIST) {
        return read_list(task, field, json, place, value);
    }
    if (field->flags & FIELD_MAP) {
        return read_map(task, field, json, place, value);
    }
    return read_single(task, field, json, place, value);
}

static bool pass_over_unknown(task_t *task, const shape_t *shape, const place_t *place)
{
    return shape->open || refuse(task, PROBLEM_UNKNOWN_FIELD, place, "is", "not a known field");
}

static void *read_object(task_t *task, const shape_t *shape, json_object *json,
                         const place_t *parent)
{
    void *values = arena_zeroed(&task->arena, 1, shape->size);

    json_object_object_foreach(json, key, member)
    {
        const place_t place = {parent, str_from(key), 0};
        const field_t *field = shape_find(shape, place.name);

        if (field != nullptr ? !read_member(task, field, member, &place, value_in(values, field))
                             : !pass_over_unknown(task, shape, &place)) {
            return nullptr;
        }
    }
    return check_required(task, shape, values, parent) ? values : nullptr;
}

void *input_from_json(task_t *task, const shape_t *shape, str_t json)
{
    json_object *tree = nullptr;

    return json_parse(task, json.len > 0 ? json : STR("{}"), &tree)
               ? read_object(task, shape, tree, nullptr)
               : nullptr;
}

static bool read_encoded(task_t *task, const field_t *field, str_t encoded, const place_t *place,
                         value_t *value)
{
    buf_t decoded = {.arena = &task->arena};
    size_t count = 1;

    if (!decode_percent(&decoded, encoded, true)) {
        return accept_unless(task, place, "percent-encoded");
    }

    str_t text = buf_str(&decoded);

    if (!(field->flags & FIELD_LIST)) {
        return accept_unless(task, place, field_read(&task->arena, field, text, value));
    }
    for (size_t i = 0; i < text.len; i++) {
        count += text.ptr[i] == ',';
    }

    bool ok = start_items(task, field, count, place, value);

    for (size_t i = 0; ok && i < count; i++) {
        ok = accept_unless(task, &(place_t){.parent = place, .index = i},
                           field_read(&task->arena, field, str_cut(&text, ','), &value->items[i]));
    }
    return ok;
}

static bool read_pair(task_t *task, const shape_t *shape, str_t pair, void *values)
{
    const place_t place = {.name = str_cut(&pair, '=')};
    const field_t *field = shape_find(shape, place.name);

    if (field == nullptr) {
        return pass_over_unknown(task, shape, &place);
    }
    if (value_in(values, field)->given) {
        return accept_unless(task, &place, "given once");
    }
    return read_encoded(task, field, pair, &place, value_in(values, field));
}

void *input_from_query(task_t *task, const shape_t *shape, str_t query)
{
    void *values = arena_zeroed(&task->arena, 1, shape->size);

    while (query.len > 0) {
        const str_t pair = str_cut(&query, '&');

        if (pair.len > 0 && !read_pair(task, shape, pair, values)) {
            return nullptr;
        }
    }
    return check_required(task, shape, values, nullptr) ? values : nullptr;
}
