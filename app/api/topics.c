#include "api/paging.h"
#include "api/resources.h"
#include "push/audience/topic.h"
#include "push/tally.h"
#include "push/word.h"

static const shape_t subscription_shape = {
    .parts = {(const field_t[]){
        {FIELD_NAMED("topic", TEXT)}, {FIELD_NAMED("created_at", TIME)}, {}}},
};

static const shape_t subscription_page_shape = PAGE_SHAPE("SubscriptionPage", subscription_shape);

static const shape_t topic_shape = {
    .name = "Topic",
    .parts = {(const field_t[]){
        {FIELD_NAMED("topic", TEXT)}, {FIELD_NAMED("subscribers", INT)}, {}}},
};

static bool subscribe(call_t *call)
{
    uint64_t user = 0;

    return word_require_name(call->task, "topic", call->args[1]) && call_own_user(call, 0, &user) &&
           topic_subscribe(call->task, user, call->args[1]);
}

static bool unsubscribe(call_t *call)
{
    uint64_t user = 0;

    return call_own_user(call, 0, &user) && topic_unsubscribe(call->task, user, call->args[1]);
}

static bool list_subscriptions(call_t *call)
{
    uint64_t user = 0;
    named_page_t page;
    rows_t rows;

    if (!call_own_user(call, 0, &user) || !named_page_open(call, user, &page) ||
        !topic_list(call->task, user, page.after, page.limit + 1, &rows)) {
        return false;
    }
    for (size_t i = 0; i < MIN(rows.count, page.limit); i++) {
        page.after = rows_at(&rows, i)[0];
        emit_open(call->out, nullptr, '{');
        emit_str(call->out, "topic", page.after);
        emit_time(call->out, "created_at", cell_i64(rows_at(&rows, i)[1]));
        emit_close(call->out, '}');
    }
    named_page_close(call, &page, rows.count);
    return true;
}

static bool get_topic(call_t *call)
{
    uint64_t subscribers = 0;

    if (!word_require_name(call->task, "topic", call->args[0]) ||
        !tally_read(call->task, topic_key(call->args[0]), &subscribers)) {
        return false;
    }
    emit_open(call->out, nullptr, '{');
    emit_str(call->out, "topic", call->args[0]);
    emit_int(call->out, "subscribers", (int64_t)subscribers);
    emit_close(call->out, '}');
    return true;
}

#define OWN POOL_PUSH, ACCESS_SIGNED_IN, SCOPE_DEVICES

const route_t topic_routes[] = {
    {HTTP_GET, "/v1/topics/{topic}", POOL_PUSH, ACCESS_KEY, SCOPE_PUSH, .reply = &topic_shape,
     .handle = get_topic, .name = "getTopic", .summary = "Counts a topic's subscribers."},
    {HTTP_PUT, "/v1/users/{id}/topics/{topic}", OWN, .handle = subscribe, .name = "subscribe",
     .summary = "Subscribes a user to a topic. Any user can join any topic."},
    {HTTP_DELETE, "/v1/users/{id}/topics/{topic}", OWN, ROUTE_BEFORE_TERMS, .handle = unsubscribe,
     .name = "unsubscribe", .summary = "Ends a subscription."},
    {HTTP_GET, "/v1/users/{id}/topics", OWN, .query = &named_query_shape,
     .reply = &subscription_page_shape, .handle = list_subscriptions, .name = "listSubscriptions",
     .summary = "Lists one's own topics."},
    {},
};
