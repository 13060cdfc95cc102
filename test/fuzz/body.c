/* JSON bodies: the strict parser, every route's shape, and a message on its way to each vendor. */
#include "valid.h"

#include "http/input.h"
#include "http/json.h"
#include "push/provider/message.h"

const str_t seeds[] = {
    SEED("/v1/users {\"handle\":\"mina\",\"password\":\"correct "
         "horse\",\"name\":\"\\ud83d\\ude00\"}"),
    SEED("/v1/items {\"title\":\"T\",\"group\":\"7\",\"draft\":true,\"url\":\"https://a/b\","
         "\"publish_at\":\"2030-01-31T09:00:00Z\",\"custom\":{\"a\":[1.5e3,-0,null,\"\\u0000\"]}}"),
    SEED(
        "/v1/devices/d {\"token\":\"0a\",\"locale\":\"zh_CN_#Hans\",\"timezone\":\"Asia/Shanghai\","
        "\"tags\":[\"a\",\"b\"],\"user\":null,\"app_version\":\"6.3\",\"platform\":\"ios\"}"),
    SEED("/v1/pushes {\"audience\":{\"followers_of\":\"ext:42\",\"filter\":{\"locale\":[\"zh\"],"
         "\"app_version\":{\"gte\":\"6.3\"},\"timezone\":[\"+08:00\"],\"tags\":{\"any\":[\"a\"]}}},"
         "\"message\":{\"title\":\"Live\"},\"lane\":\"urgent\",\"ttl\":1800}"),
    SEED("/v1/follows/batch {\"add\":[{\"follower\":\"1\",\"followee\":\"ext:b\"}]}"),
    SEED(
        " {\"title\":\"T\",\"body\":\"B\",\"image\":\"https://a/b\",\"badge\":3,\"sound\":\"s\","
        "\"data\":{\"a\":{\"b\":1}},\"collapse_key\":\"k\",\"translations\":{\"zh\":{\"title\":"
        "\"长\"}},"
        "\"overrides\":{\"apns\":{\"aps\":{\"alert\":null}},\"fcm\":{\"android\":{\"ttl\":\"1s\"}},"
        "\"xiaomi\":{\"extra\":1},\"getui\":{},\"jpush\":{},\"huawei\":{}}}"),
    SEED(" {\"silent\":true,\"data\":{\"a\":\"b\"}}"),
    {},
};

static void check_parser(task_t *task, str_t text)
{
    json_object *tree = nullptr;
    json_object *again = nullptr;

    if (!json_parse(task, text, &tree)) {
        ensure_refused(task);
        return;
    }

    /* Stored JSON is this compact form, and is read again. */
    const str_t compact = str_copy(&task->arena, json_compact(tree));

    ENSURE(json_parse(task, compact, &again) && str_equal(json_compact(again), compact));
}

static str_t emitted(task_t *task, const message_t *message)
{
    buf_t json = {.arena = &task->arena};

    message_emit(&json, nullptr, message);
    return buf_str(&json);
}

/* A sender must be able to read whatever was accepted and stored. */
static void check_message(task_t *task, str_t text)
{
    const message_t *message = input_from_json(task, &message_shape, text);
    const envelope_t envelope = {.job = 1, .expires_at = clock_now() + HOUR};

    ensure_valid_or_refused(task, &message_shape, message);
    if (message == nullptr) {
        return;
    }

    const message_t *again = input_from_json(task, &message_shape, emitted(task, message));

    ENSURE(again != nullptr && str_equal(emitted(task, again), emitted(task, message)));
    for (provider_type_t type = 0; type < PROVIDER_TYPES; type++) {
        const provider_t provider = {.name = "main",
                                     .type = type,
                                     .type_name = provider_type_names[type],
                                     .topic = "app",
                                     .package = "app",
                                     .default_title = "App"};

        if (!message_check(task, message, &envelope, &provider)) {
            ensure_refused(task);
        }
    }
}

/* The input is a path, a space and the body. Without a path the body is a message. */
static void check(task_t *task, str_t input)
{
    const str_t path = str_cut(&input, ' ');

    check_parser(task, input);
    if (path.len == 0) {
        check_message(task, input);
    }
    for (route_walk_t walk = {}; route_walk(&walk);) {
        const shape_t *shape = walk.route->body;

        if (shape != nullptr && shape->size > 0 &&
            request_path_matches(walk.route->path, path, (str_t[PATH_MAX_ARGS]){})) {
            ensure_valid_or_refused(task, shape, input_from_json(task, shape, input));
        }
    }
}
