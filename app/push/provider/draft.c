#include "push/provider/draft.h"

#include "base/text.h"

void emit_nonempty(buf_t *out, const char *key, str_t text)
{
    if (text.len > 0) {
        emit_str(out, key, text);
    }
}

void emit_close_or_drop(buf_t *out, size_t start)
{
    if (out->ptr[out->len - 1] == '{') {
        out->len = start;
    } else {
        emit_close(out, '}');
    }
}

void emit_flat_data(buf_t *out, const char *key, json_object *data)
{
    emit_open(out, key, '{');
    json_object_object_foreach(data, name, value)
    {
        const bool is_text = json_object_is_type(value, json_type_string);

        emit_data_key(out, str_from(name));
        emit_str(out, nullptr, is_text ? json_str(value) : json_compact(value));
    }
    emit_close(out, '}');
}

/* The vendors count in UTF-16 units, as Java does. */
static str_t shorten(arena_t *arena, str_t text, size_t max_length)
{
    size_t length = 0;
    size_t fits_with_ellipsis = 0;

    for (size_t at = 0; at < text.len;) {
        const size_t size = MAX(1, text_first_size((str_t){text.ptr + at, text.len - at}));

        at += size;
        length += size == 4 ? 2 : 1;
        if (length > max_length) {
            return str_printf(arena, "%.*s…", (int)fits_with_ellipsis, text.ptr);
        }
        if (length < max_length) {
            fits_with_ellipsis = at;
        }
    }
    return text;
}

str_t draft_title(const draft_t *draft, size_t max_length)
{
    str_t title = draft->title;

    if (str_trim(title).len == 0) {
        const char *fallback = draft->provider->default_title;

        title = fallback != nullptr ? str_from(fallback) : draft->body;
    }
    return shorten(&draft->task->arena, title, max_length);
}

str_t draft_body(const draft_t *draft, size_t max_length)
{
    return shorten(&draft->task->arena, str_trim(draft->body).len > 0 ? draft->body : draft->title,
                   max_length);
}

int64_t draft_collapse_number(const draft_t *draft)
{
    const uint64_t hash = draft->collapse_id.len > 0 ? str_hash(draft->collapse_id, 0)
                                                     : str_hash(STR_OF(draft->envelope->job), 0);

    return (int64_t)(hash % INT32_MAX) + 1;
}

static void merge(json_object *target, json_object *patch)
{
    json_object_object_foreach(patch, key, value)
    {
        if (value == nullptr) {
            json_object_object_del(target, key);
        } else if (!json_object_is_type(value, json_type_object)) {
            json_object_object_add(target, key, json_object_get(value));
        } else {
            if (!json_object_is_type(json_member(target, key), json_type_object)) {
                json_object_object_add(target, key, json_object_new_object());
            }
            merge(json_member(target, key), value);
        }
    }
}

str_t draft_patch(draft_t *draft, const buf_t *object, json_object *patch)
{
    json_object *tree = nullptr;

    draft->request = buf_str(object);
    if (patch != nullptr && json_parse(draft->task, draft->request, &tree)) {
        merge(tree, patch);
        draft->request = json_compact(tree);
    }
    return draft->request;
}

str_t draft_splice(const draft_t *draft, const char *before, str_t object, const char *after)
{
    buf_t text = {.arena = &draft->task->arena};

    buf_add_text(&text, before);
    buf_add(&text, (str_t){object.ptr, object.len - 1});
    emit_raw(&text, nullptr, str_from(after));
    return str_copy(draft->keep, buf_str(&text));
}

bool draft_reserve(const draft_t *draft, const char *const *names)
{
    for (; *names != nullptr; names++) {
        if (json_member(draft->patch, *names) != nullptr) {
            return FAIL_FIELD(draft->task, PROBLEM_INVALID_FIELD, "message.overrides",
                              "an override may not set %s", *names);
        }
    }
    return true;
}

bool draft_has_target(const draft_t *draft)
{
    return draft->envelope->verbatim && (json_member(draft->patch, "topic") != nullptr ||
                                         json_member(draft->patch, "condition") != nullptr);
}

void draft_emit_alert(const draft_t *draft, buf_t *out)
{
    if (draft_has_text(draft)) {
        emit_open(out, "alert", '{');
        emit_nonempty(out, "title", draft->title);
        emit_nonempty(out, "body", draft->body);
        emit_close(out, '}');
    }
}

void draft_emit_aps_extras(const draft_t *draft, buf_t *out)
{
    emit_nonempty(out, "sound", draft->sound);
    if (draft->badge != nullptr) {
        emit_int(out, "badge", draft->badge->number);
    }
    if (draft->silent) {
        emit_int(out, "content-available", 1);
    }

    /* The app's notification service extension is what fetches the picture. */
    if (draft->image.len > 0) {
        emit_int(out, "mutable-content", 1);
    }
}
