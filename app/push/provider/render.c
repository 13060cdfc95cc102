/* The part of message.h that knows the vendors. */
#include <inttypes.h>

#include "push/provider/vendor.h"

str_t message_override(const message_t *message, const provider_t *provider)
{
    str_t found = {};

    for (size_t i = 0; i < message->overrides.count; i++) {
        const value_t *each = &message->overrides.items[i];

        if (str_is(each->key, provider->name)) {
            return each->text;
        }
        if (str_is(each->key, provider->type_name)) {
            found = each->text;
        }
    }
    return found;
}

/* The caller's own `push_id` is left as it is. */
static str_t data_with_id(task_t *task, str_t data, const envelope_t *envelope)
{
    buf_t out = {.arena = &task->arena};

    if (data.len == 0) {
        data = STR("{}");
    }
    if (envelope->verbatim ||
        (str_contains(data, STR("\"push_id\"")) &&
         json_object_object_get_ex(vendor_parse(task, data), "push_id", nullptr))) {
        return data;
    }
    buf_add(&out, (str_t){data.ptr, data.len - 1});
    emit_id(&out, "push_id", envelope->job);
    emit_close(&out, '}');
    return buf_str(&out);
}

static void fill_draft(draft_t *draft, const message_t *message, size_t variant)
{
    const envelope_t *envelope = draft->envelope;
    const translation_t *translation =
        variant > 0 ? message->translations.items[variant - 1].object : &(translation_t){};
    const usec_t left =
        MIN(envelope->expires_at - clock_now(), vendor_of(draft->provider)->max_ttl);
    const str_t override = message_override(message, draft->provider);

    draft->title = translation->title.given ? translation->title.text : message->title.text;
    draft->body = translation->body.given ? translation->body.text : message->body.text;
    draft->image = message->image.text;
    draft->sound = message->sound.text;
    draft->badge = message->badge.given ? &message->badge : nullptr;
    draft->silent = message->silent.flag;
    draft->own_data = message->data.text;
    draft->data = data_with_id(draft->task, message->data.text, envelope);
    draft->ttl = MAX(1, howmany(left, SECOND));
    draft->patch = override.len > 0 ? vendor_parse(draft->task, override) : nullptr;

    draft->collapse_key = draft->collapse_id = message->collapse_key.text;
    if (draft->collapse_id.len == 0 && !envelope->verbatim && !draft->silent) {
        draft->collapse_id = str_printf(&draft->task->arena, "%" PRIu64, envelope->job);
    }
}

/* Null if the message is at fault. */
static rendered_t *render(draft_t *draft, const message_t *message, size_t variant)
{
    const vendor_t *vendor = vendor_of(draft->provider);
    rendered_t *rendered = ARENA_NEW(draft->keep, rendered_t, 1);

    rendered->job = draft->envelope->job;
    rendered->expires_at = draft->envelope->expires_at;
    rendered->max_size = vendor->max_size;
    fill_draft(draft, message, variant);
    return vendor->render(draft, rendered) && draft->task->problem.kind == PROBLEM_NONE ? rendered
                                                                                        : nullptr;
}

const rendered_t *message_render(arena_t *arena, const message_t *message, size_t variant,
                                 const envelope_t *envelope, const provider_t *provider)
{
    task_t scratch = {};
    draft_t draft = {.task = &scratch, .keep = arena, .provider = provider, .envelope = envelope};
    rendered_t *rendered = render(&draft, message, variant);

    if (rendered == nullptr) {
        rendered = ARENA_NEW(arena, rendered_t, 1);
        rendered->refusal = str_copy(arena, str_from(scratch.problem.detail));
    }
    task_free(&scratch);
    return rendered;
}

static bool check_variant(task_t *task, draft_t draft, const message_t *message, size_t variant)
{
    const vendor_t *vendor = vendor_of(draft.provider);
    const rendered_t *rendered = render(&draft, message, variant);

    if (rendered == nullptr) {
        const problem_t *problem = &draft.task->problem;

        return FAIL_FIELD(task, problem->kind, problem->field, "for provider %s, %s",
                          draft.provider->name, problem->detail);
    }

    /* What a vendor measures is a part of the request, and parsing is most of a check's cost. */
    if (vendor->measure != nullptr && draft.request.len <= rendered->max_size / 2) {
        return true;
    }

    const size_t size = vendor->measure != nullptr
                            ? vendor->measure(vendor_parse(draft.task, draft.request))
                            : rendered->head.len + rendered->tail.len;

    if (size <= rendered->max_size) {
        return true;
    }

    const str_t locale = variant > 0 ? message->translations.items[variant - 1].key : STR("");
    const str_t field = variant > 0
                            ? str_printf(&task->arena, "message.translations.%.*s", STR_ARG(locale))
                            : STR("message");

    return FAIL_FIELD(task, PROBLEM_PAYLOAD_TOO_LARGE, field.ptr,
                      "the message%s%.*s is %zu bytes for provider %s, which takes %zu",
                      variant > 0 ? " in locale " : "", STR_ARG(locale), size, draft.provider->name,
                      rendered->max_size);
}

bool message_check(task_t *task, const message_t *message, const envelope_t *envelope,
                   const provider_t *only)
{
    task_t scratch = {};
    draft_t draft = {.task = &scratch, .keep = &scratch.arena, .envelope = envelope};
    bool ok = envelope->verbatim || message_check_sense(task, message);

    for (size_t i = 0; ok && i < provider_count(); i++) {
        draft.provider = provider_at(i);
        if (only != nullptr && only != draft.provider) {
            continue;
        }
        for (size_t variant = 0; ok && variant <= message->translations.count; variant++) {
            ok = check_variant(task, draft, message, variant);
            task_reset(&scratch);
        }
    }
    task_free(&scratch);
    return ok;
}
