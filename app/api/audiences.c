#include "api/paging.h"
#include "api/resources.h"
#include "push/audience/saved.h"
#include "push/audience/spec.h"
#include "push/word.h"

static const shape_t saved_shape = {
    .name = "SavedAudience",
    .parts = {(const field_t[]){
        {FIELD_NAMED("name", TEXT)},
        {FIELD_NAMED("updated_at", TIME)},
        {FIELD_NAMED("audience", JSON), .flags = FIELD_OPTIONAL, .doc = "Left out in a list."},
        {},
    }},
};

static const shape_t saved_page_shape = PAGE_SHAPE("SavedAudiencePage", saved_shape);

static bool emit_saved(buf_t *out, const saved_audience_t *saved)
{
    emit_open(out, nullptr, '{');
    emit_str(out, "name", saved->name);
    emit_time(out, "updated_at", saved->updated_at);
    if (saved->definition.len > 0) {
        emit_raw(out, "audience", saved->definition);
    }
    emit_close(out, '}');
    return true;
}

static bool save_audience(call_t *call)
{
    saved_audience_t saved = {.name = call->args[0], .definition = str_trim(call->request->body)};

    if (((const audience_spec_t *)call->body)->saved.given) {
        return FAIL_FIELD(call->task, PROBLEM_INVALID_FIELD, "saved",
                          "a saved audience cannot be made of another");
    }
    return word_require_name(call->task, "name", saved.name) &&
           audience_spec_check(call->task, "audience", call->body) &&
           audience_save(call->task, &saved) && emit_saved(call->out, &saved);
}

static bool get_audience(call_t *call)
{
    saved_audience_t saved;

    return audience_load(call->task, call->args[0], &saved) && emit_saved(call->out, &saved);
}

static bool delete_audience(call_t *call)
{
    return audience_delete(call->task, call->args[0]);
}

static bool list_audiences(call_t *call)
{
    size_t count = paging_limit(call) + 1;
    saved_audience_t *saved = ARENA_NEW(&call->task->arena, saved_audience_t, count);
    named_page_t page;

    if (!named_page_open(call, 0, &page) || !audience_list(call->task, page.after, saved, &count)) {
        return false;
    }
    for (size_t i = 0; i < MIN(count, page.limit); i++) {
        page.after = saved[i].name;
        emit_saved(call->out, &saved[i]);
    }
    named_page_close(call, &page, count);
    return true;
}

#define OPERATING POOL_PUSH, ACCESS_KEY, SCOPE_PUSH

const route_t audience_routes[] = {
    {HTTP_PUT, "/v1/audiences/{name}", OPERATING, .body = &audience_spec_shape, .max_body = 4 * MIB,
     .reply = &saved_shape, .handle = save_audience, .name = "saveAudience",
     .summary = "Saves an audience under a name. It is looked up anew for each push."},
    {HTTP_GET, "/v1/audiences/{name}", OPERATING, .reply = &saved_shape, .handle = get_audience,
     .name = "getAudience", .summary = "Gets a saved audience."},
    {HTTP_DELETE, "/v1/audiences/{name}", OPERATING, .handle = delete_audience,
     .name = "deleteAudience", .summary = "Deletes a saved audience."},
    {HTTP_GET, "/v1/audiences", OPERATING, .query = &named_query_shape, .reply = &saved_page_shape,
     .handle = list_audiences, .name = "listAudiences", .summary = "Lists the saved audiences."},
    {},
};
