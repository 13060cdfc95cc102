/* POST /api/push: gorush's request and reply, on Belfry's queue. See docs/gorush.md. */
#include "api/gorush_entry.h"
#include "api/resources.h"
#include "base/text.h"
#include "http/input.h"
#include "push/provider/provider.h"
#include "push/submit.h"

constexpr int MAX_ENTRIES = 100;
constexpr int MAX_URGENT_TOKENS = 1000; /* a longer list would hold up the urgent lane */
constexpr int MAX_LOGS = 10000;
constexpr int MAX_MESSAGE_LOGGED = 200;
constexpr int HIDDEN_AT_EACH_END = 10;

typedef struct {
    value_t notifications;
} request_body_t;

static const shape_t body_shape = {
    .name = "GorushRequest",
    .size = sizeof(request_body_t),
    .open = true,
    .parts = {(const field_t[]){
        {FIELD(request_body_t, notifications, OBJECT), .flags = FIELD_REQUIRED | FIELD_LIST,
         .shape = &gorush_entry_shape, .doc = "From 1 to 100 entries."},
        {},
    }},
};

static const shape_t log_shape = {
    .parts = {(const field_t[]){
        {FIELD_NAMED("type", TEXT), .doc = "`failed-push`."},
        {FIELD_NAMED("platform", TEXT), .doc = "`ios`, `android` or `huawei`."},
        {FIELD_NAMED("token", TEXT), .doc = "With its ends hidden."},
        {FIELD_NAMED("message", TEXT)},
        {FIELD_NAMED("error", TEXT)},
        {FIELD_NAMED("notif_id", TEXT), .flags = FIELD_OPTIONAL},
        {},
    }},
};

static const shape_t push_shape = {
    .parts = {(const field_t[]){
        {FIELD_NAMED("id", ID), .doc = "For `/v1/pushes/{id}` and its trace."},
        {FIELD_NAMED("notification", INT), .doc = "The entry's place in the request."},
        {},
    }},
};

static const shape_t reply_shape = {
    .name = "GorushReply",
    .parts = {(const field_t[]){
        {FIELD_NAMED("success", TEXT), .doc = "`ok`."},
        {FIELD_NAMED("counts", INT), .doc = "Tokens and topics submitted, as gorush counts them."},
        {FIELD_NAMED("logs", OBJECT), .flags = FIELD_LIST, .shape = &log_shape,
         .doc = "Each token that was not queued, and why."},
        {FIELD_NAMED("pushes", OBJECT), .flags = FIELD_LIST, .shape = &push_shape,
         .doc = "The pushes that were queued."},
        {},
    }},
};

static const struct {
    const char *word;
    provider_type_t type;
} platforms[] = {
    [GORUSH_IOS] = {"ios", PROVIDER_APNS},
    [GORUSH_ANDROID] = {"android", PROVIDER_FCM},
    [GORUSH_HUAWEI] = {"huawei", PROVIDER_HUAWEI},
};

/* What the request comes to. An entry yields a push for its tokens and one for its topic. */
typedef struct {
    task_t *task;
    push_draft_t *drafts;
    size_t places[2 * MAX_ENTRIES];
    size_t draft_count;
    size_t submitted;
    buf_t logs;
    size_t log_count;
    const char *first_error;

    /* The entry at hand. */
    size_t place;
    const gorush_entry_t *entry;
    json_object *json;
    const provider_t *provider;
} plan_t;

static bool is_ios(const gorush_entry_t *entry)
{
    return entry->platform.number == GORUSH_IOS;
}

/* Above 0 if the provider can take the entry; higher if it is also for the entry's app. */
static int fitness(const provider_t *provider, const gorush_entry_t *entry)
{
    str_t topic = entry->topic.text;

    if (provider->type != platforms[entry->platform.number].type) {
        return 0;
    }
    if (provider->type == PROVIDER_HUAWEI) {
        return entry->app_id.text.len == 0 || str_is(entry->app_id.text, provider->app_id);
    }
    if (!is_ios(entry)) {
        return 1;
    }
    if ((entry->production.flag || entry->development.flag) &&
        entry->production.flag != (provider->environment == ENVIRONMENT_PRODUCTION)) {
        return 0;
    }

    const bool same_app =
        str_take_prefix(&topic, provider->topic) && (topic.len == 0 || topic.ptr[0] == '.');

    return same_app ? 1 + (int)strlen(provider->topic) : 1;
}

static const provider_t *choose_provider(const gorush_entry_t *entry)
{
    const provider_t *best = nullptr;
    int best_fitness = 0;

    for (size_t i = 0; i < provider_count(); i++) {
        if (fitness(provider_at(i), entry) > best_fitness) {
            best = provider_at(i);
            best_fitness = fitness(best, entry);
        }
    }
    return best;
}

static void log_failure(plan_t *plan, str_t token, const char *error)
{
    const gorush_entry_t *entry = plan->entry;
    const size_t size = MIN(token.len, PROVIDER_MAX_TOKEN);
    buf_t *out = &plan->logs;
    char hidden[PROVIDER_MAX_TOKEN];

    if (plan->log_count == 0) {
        plan->first_error = str_copy(&plan->task->arena, str_from(error)).ptr;
    }
    if (++plan->log_count > MAX_LOGS) {
        return;
    }
    for (size_t i = 0; i < size; i++) {
        hidden[i] = i < HIDDEN_AT_EACH_END || i + HIDDEN_AT_EACH_END >= size ? '*' : token.ptr[i];
    }
    emit_open(out, nullptr, '{');
    emit_text(out, "type", "failed-push");
    emit_text(out, "platform", platforms[entry->platform.number].word);
    emit_str(out, "token", (str_t){hidden, size});
    emit_str(out, "message", text_truncate(entry->message.text, MAX_MESSAGE_LOGGED));
    emit_text(out, "error", error);
    if (entry->notif_id.text.len > 0) {
        emit_str(out, "notif_id", text_truncate(entry->notif_id.text, MAX_MESSAGE_LOGGED));
    }
    emit_close(out, '}');
}

/* An expiration that has passed means one attempt, and the vendor is told so. */
static usec_t ttl_of(const gorush_entry_t *entry)
{
    const int64_t left = entry->expiration.number - clock_now() / SECOND;

    if (!is_ios(entry) || !value_is_set(&entry->expiration)) {
        return PUSH_DEFAULT_TTL;
    }
    return left > 0 ? MIN(left, PUSH_MAX_TTL / SECOND) * SECOND : MINUTE;
}

static const message_t *checked_message(const plan_t *plan, gorush_target_t target)
{
    const gorush_entry_t *entry = plan->entry;
    const envelope_t widest = {UINT64_MAX, clock_now() + PUSH_MAX_TTL, true};

    if (plan->provider == nullptr) {
        task_set_problem(plan->task, PROBLEM_INVALID_FIELD, nullptr,
                         "no provider of type %s is configured for this app and environment",
                         provider_type_names[platforms[entry->platform.number].type]);
        return nullptr;
    }

    const message_t *message =
        gorush_message(plan->task, (gorush_platform_t)entry->platform.number, plan->json, target);

    return message != nullptr && message_check(plan->task, message, &widest, plan->provider)
               ? message
               : nullptr;
}

/* Each of the tokens is either queued or logged. */
static void plan_push(plan_t *plan, str_t *tokens, size_t count, gorush_target_t target)
{
    task_t *task = plan->task;
    const message_t *message = checked_message(plan, target);
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        str_t token = tokens[i];
        const char *form = message != nullptr && target.kind == nullptr
                               ? provider_normalize_token(&task->arena, plan->provider, &token)
                               : nullptr;

        if (message == nullptr) {
            log_failure(plan, tokens[i], task->problem.detail);
        } else if (form != nullptr) {
            log_failure(plan, tokens[i], "BadDeviceToken");
        } else {
            tokens[kept++] = token;
        }
    }
    task->problem.kind = PROBLEM_NONE;

    if (kept > 0) {
        const bool urgent = str_is(plan->entry->priority.text, "high") && kept <= MAX_URGENT_TOKENS;

        plan->places[plan->draft_count] = plan->place;
        plan->drafts[plan->draft_count++] = (push_draft_t){
            .audience = audience_of_tokens(&task->arena, plan->provider, tokens, kept),
            .message = message,
            .verbatim = true,
            .lane = urgent ? LANE_URGENT : LANE_NORMAL,
            .ttl = ttl_of(plan->entry),
            .label = text_truncate(plan->entry->notif_id.text, PUSH_MAX_LABEL),
        };
    }
}

/* `*to` is left empty if it named the topic. */
static gorush_target_t find_target(const gorush_entry_t *entry, str_t *to)
{
    str_t topic = entry->topic.text;

    if (is_ios(entry)) {
        return (gorush_target_t){};
    }
    if (topic.len == 0 && str_take_prefix(to, "/topics/")) {
        topic = *to;
        to->len = 0;
    }
    str_take_prefix(&topic, "/topics/");
    if (topic.len > 0) {
        return (gorush_target_t){"topic", topic};
    }
    return entry->condition.text.len > 0 ? (gorush_target_t){"condition", entry->condition.text}
                                         : (gorush_target_t){};
}

static bool plan_entry(plan_t *plan)
{
    const gorush_entry_t *entry = plan->entry;
    arena_t *arena = &plan->task->arena;
    str_t *tokens = ARENA_NEW(arena, str_t, entry->tokens.count + 1);
    str_t to = entry->to.text;
    const gorush_target_t target = find_target(entry, &to);
    size_t count = 0;

    for (; count < entry->tokens.count; count++) {
        tokens[count] = entry->tokens.items[count].text;
    }
    if (to.len > 0) {
        tokens[count++] = to;
    }
    if (count == 0 && target.kind == nullptr) {
        return FAIL(plan->task, PROBLEM_MISSING_FIELD, "notifications[%zu] has no token%s",
                    plan->place, is_ios(entry) ? "" : ", topic or condition");
    }

    plan->provider = choose_provider(entry);
    if (plan->provider != nullptr) {
        plan->submitted += count + (entry->topic.text.len > 0 || target.kind != nullptr);
    }
    if (count > 0) {
        plan_push(plan, tokens, count, (gorush_target_t){});
    }
    if (target.kind != nullptr) {
        const str_t name = str_printf(arena, "%s:%.*s", target.kind, STR_ARG(target.name));

        tokens = ARENA_NEW(arena, str_t, 1);
        tokens[0] = text_truncate(name, PROVIDER_MAX_TOKEN);
        plan_push(plan, tokens, 1, target);
    }
    return true;
}

static bool plan_request(plan_t *plan, str_t text)
{
    task_t *task = plan->task;
    const request_body_t *body = input_from_json(task, &body_shape, text);
    json_object *tree = nullptr;

    if (body == nullptr || !json_parse(task, text, &tree)) {
        return false;
    }

    const value_t *entries = &body->notifications;

    if (entries->count == 0 || entries->count > MAX_ENTRIES) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "notifications has %zu entries, and takes 1 to %d",
                    entries->count, MAX_ENTRIES);
    }

    plan->drafts = ARENA_NEW(&task->arena, push_draft_t, 2 * entries->count);
    for (; plan->place < entries->count; plan->place++) {
        plan->entry = entries->items[plan->place].object;
        plan->json = json_object_array_get_idx(json_member(tree, "notifications"), plan->place);
        if (!plan_entry(plan)) {
            return false;
        }
    }
    return plan->log_count <= MAX_LOGS ||
           FAIL(task, PROBLEM_INVALID_FIELD,
                "%zu tokens cannot be sent to, so nothing was queued; the first: %s",
                plan->log_count, plan->first_error);
}

static void emit_reply(buf_t *out, const plan_t *plan)
{
    emit_open(out, nullptr, '{');
    emit_int(out, "counts", (int64_t)plan->submitted);
    emit_open(out, "logs", '[');
    buf_add(out, buf_str(&plan->logs));
    emit_close(out, ']');
    emit_open(out, "pushes", '[');
    for (size_t i = 0; i < plan->draft_count; i++) {
        emit_open(out, nullptr, '{');
        emit_id(out, "id", plan->drafts[i].job.id);
        emit_int(out, "notification", (int64_t)plan->places[i]);
        emit_close(out, '}');
    }
    emit_close(out, ']');
    emit_text(out, "success", "ok");
    emit_close(out, '}');
}

/* gorush's clients read `code` as a number, so its 400 is no problem document. */
static bool refuse(call_t *call)
{
    call->request->status = 400;
    emit_open(call->out, nullptr, '{');
    emit_int(call->out, "code", 400);
    emit_text(call->out, "message", call->task->problem.detail);
    emit_close(call->out, '}');
    return true;
}

static bool push(call_t *call)
{
    plan_t plan = {.task = call->task, .logs = {.arena = &call->task->arena}};

    if (!plan_request(&plan, call->request->body)) {
        return refuse(call);
    }
    if (!push_submit(call->task, plan.drafts, plan.draft_count)) {
        return false;
    }
    emit_reply(call->out, &plan);
    return true;
}

const route_t gorush_routes[] = {
    {HTTP_POST, "/api/push", POOL_PUSH, .scope = SCOPE_PUSH, .flags = ROUTE_OWN_QUERY,
     .body = &body_shape, .max_body = REQUEST_MAX_BODY, .reply = &reply_shape, .handle = push,
     .name = "pushAsGorush", .summary = "Queues pushes to raw tokens, in gorush's format."},
    {},
};
