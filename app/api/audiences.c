#include "api/paging.h"
#include "api/resources.h"
#include "entity/visibility.h"
#include "push/audience/saved.h"
#include "push/audience/spec.h"
#include "push/audience/topic.h"
#include "push/tally.h"
#include "push/word.h"

static const shape_t page_query_shape = {.size = sizeof(list_query_t), .parts = {paging_inputs}};

static bool check_name(const call_t *call, size_t arg, const char *field)
{
    const char *form = word_name_check(call->args[arg]);

    return form == NULL ||
           FAIL_FIELD(call->task, PROBLEM_INVALID_FIELD, field, "%s must be %s", field, form);
}

/* Both lists are in the order of their names, so a cursor is the last name. */
static bool open_page(const call_t *call, str_t *after)
{
    const str_t cursor = ((const list_query_t *)call->query)->cursor.text;

    *after = STR("");
    emit_open(call->out, NULL, '{');
    emit_open(call->out, "data", '[');
    return cursor.len == 0 ||
           cursor_read_bytes(call->task, str_from(call->route->name), cursor, after);
}

static void close_page(const call_t *call, str_t last)
{
    emit_close(call->out, ']');
    cursor_emit_bytes(call->out, "next", str_from(call->route->name), last);
    emit_null(call->out, "newer");
    emit_close(call->out, '}');
}

static const shape_t saved_shape = {
    .name = "SavedAudience",
    .parts = {(const field_t[]){
        {FIELD_NAMED("name", TEXT)},
        {FIELD_NAMED("updated_at", TIME)},
        {FIELD_NAMED("audience", JSON), .flags = FIELD_OPTIONAL, .doc = "Left out in a list."},
        {0},
    }},
};

static const shape_t saved_page_shape = PAGE_SHAPE("SavedAudiencePage", saved_shape);

static bool emit_saved(buf_t *out, const saved_audience_t *saved)
{
    emit_open(out, NULL, '{');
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
    return check_name(call, 0, "name") && audience_spec_check(call->task, "audience", call->body) &&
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
    const size_t limit = paging_limit(call);
    size_t count = limit + 1;
    saved_audience_t *saved = ARENA_NEW(&call->task->arena, saved_audience_t, count);
    str_t after;

    if (!open_page(call, &after) || !audience_list(call->task, after, saved, &count)) {
        return false;
    }
    for (size_t i = 0; i < MIN(count, limit); i++) {
        emit_saved(call->out, &saved[i]);
    }
    close_page(call, count > limit ? saved[limit - 1].name : STR(""));
    return true;
}

static const shape_t subscription_shape = {
    .parts = {(const field_t[]){
        {FIELD_NAMED("topic", TEXT)}, {FIELD_NAMED("created_at", TIME)}, {0}}},
};

static const shape_t subscription_page_shape = PAGE_SHAPE("SubscriptionPage", subscription_shape);

static const shape_t topic_shape = {
    .name = "Topic",
    .parts = {(const field_t[]){
        {FIELD_NAMED("topic", TEXT)}, {FIELD_NAMED("subscribers", INT)}, {0}}},
};

static bool find_own_user(call_t *call, uint64_t *user)
{
    return call_user(call, 0, user) && require_owner(call->task, &call->viewer, *user);
}

static bool subscribe(call_t *call)
{
    uint64_t user = 0;

    return check_name(call, 1, "topic") && find_own_user(call, &user) &&
           topic_subscribe(call->task, user, call->args[1]);
}

static bool unsubscribe(call_t *call)
{
    uint64_t user = 0;

    return find_own_user(call, &user) && topic_unsubscribe(call->task, user, call->args[1]);
}

static bool list_subscriptions(call_t *call)
{
    const size_t limit = paging_limit(call);
    uint64_t user = 0;
    str_t after;
    rows_t rows;

    if (!find_own_user(call, &user) || !open_page(call, &after) ||
        !topic_list(call->task, user, after, limit + 1, &rows)) {
        return false;
    }
    for (size_t i = 0; i < MIN(rows.count, limit); i++) {
        emit_open(call->out, NULL, '{');
        emit_str(call->out, "topic", rows_at(&rows, i)[0]);
        emit_time(call->out, "created_at", cell_i64(rows_at(&rows, i)[1]));
        emit_close(call->out, '}');
    }
    close_page(call, rows.count > limit ? rows_at(&rows, limit - 1)[0] : STR(""));
    return true;
}

static bool get_topic(call_t *call)
{
    uint64_t subscribers = 0;

    if (!check_name(call, 0, "topic") ||
        !tally_read(call->task, topic_key(call->args[0]), &subscribers)) {
        return false;
    }
    emit_open(call->out, NULL, '{');
    emit_str(call->out, "topic", call->args[0]);
    emit_int(call->out, "subscribers", (int64_t)subscribers);
    emit_close(call->out, '}');
    return true;
}

#define OPERATING POOL_PUSH, ACCESS_KEY, SCOPE_PUSH
#define OWN POOL_PUSH, ACCESS_SIGNED_IN, SCOPE_DEVICES

const route_t audience_routes[] = {
    {HTTP_PUT, "/v1/audiences/{name}", OPERATING, .body = &audience_spec_shape, .max_body = 4 * MIB,
     .reply = &saved_shape, .handle = save_audience, .name = "saveAudience",
     .summary = "Saves an audience under a name. It is looked up anew for each push."},
    {HTTP_GET, "/v1/audiences/{name}", OPERATING, .reply = &saved_shape, .handle = get_audience,
     .name = "getAudience", .summary = "Gets a saved audience."},
    {HTTP_DELETE, "/v1/audiences/{name}", OPERATING, .handle = delete_audience,
     .name = "deleteAudience", .summary = "Deletes a saved audience."},
    {HTTP_GET, "/v1/audiences", OPERATING, .query = &page_query_shape, .reply = &saved_page_shape,
     .handle = list_audiences, .name = "listAudiences", .summary = "Lists the saved audiences."},
    {HTTP_GET, "/v1/topics/{topic}", OPERATING, .reply = &topic_shape, .handle = get_topic,
     .name = "getTopic", .summary = "Counts a topic's subscribers."},
    {HTTP_PUT, "/v1/users/{id}/topics/{topic}", OWN, .handle = subscribe, .name = "subscribe",
     .summary = "Subscribes a user to a topic. Any user can join any topic."},
    {HTTP_DELETE, "/v1/users/{id}/topics/{topic}", OWN, ROUTE_BEFORE_TERMS, .handle = unsubscribe,
     .name = "unsubscribe", .summary = "Ends a subscription."},
    {HTTP_GET, "/v1/users/{id}/topics", OWN, .query = &page_query_shape,
     .reply = &subscription_page_shape, .handle = list_subscriptions, .name = "listSubscriptions",
     .summary = "Lists one's own topics."},
    {0},
};
