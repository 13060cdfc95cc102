#include "api/gorush_entry.h"

#include "http/input.h"

/* Go programs write null for an empty list or pointer, so each field takes that. */
#define ROUTING(member, kind) FIELD(gorush_entry_t, member, kind), .flags = FIELD_NULLABLE
#define CONTENT(place, field_name, kind)                                               \
    FIELD_NAMED(field_name, kind), .offset = offsetof(gorush_entry_t, content[place]), \
        .flags = FIELD_NULLABLE

static const field_t fields[] = {
    {FIELD(gorush_entry_t, platform, INT), .flags = FIELD_REQUIRED, .min = GORUSH_IOS,
     .max = GORUSH_HUAWEI, .doc = "1 for APNs, 2 for FCM, 3 for Huawei."},
    {ROUTING(tokens, TEXT) | FIELD_LIST, .doc = "Any number of them."},
    {ROUTING(to, TEXT), .doc = "One more token, or `/topics/NAME`."},
    {ROUTING(topic, TEXT), .max = 400, .doc = "APNs: the bundle id. Otherwise a topic to send to."},
    {ROUTING(condition, TEXT), .max = 400, .doc = "An expression over topics."},
    {ROUTING(notif_id, TEXT), .doc = "The push's label."},
    {ROUTING(message, TEXT), .doc = "The body."},
    {ROUTING(priority, TEXT), .doc = "`normal` or `high`."},
    {ROUTING(expiration, INT), .doc = "APNs: Unix seconds."},
    {ROUTING(production, BOOL), .doc = "APNs: picks a provider by its environment."},
    {ROUTING(development, BOOL), .doc = "The same, for the sandbox."},
    {ROUTING(app_id, TEXT), .doc = "Huawei: picks a provider by its `app_id`."},
    {CONTENT(0, "title", TEXT)},
    {CONTENT(1, "image", TEXT)},
    {CONTENT(2, "data", JSON)},
    {CONTENT(3, "content_available", BOOL)},
    {CONTENT(4, "mutable_content", BOOL)},
    {CONTENT(5, "notification", JSON)},
    {CONTENT(6, "android", JSON)},
    {CONTENT(7, "webpush", JSON)},
    {CONTENT(8, "apns", JSON)},
    {CONTENT(9, "fcm_options", JSON)},
    {CONTENT(10, "huawei_notification", JSON)},
    {CONTENT(11, "huawei_data", TEXT)},
    {CONTENT(12, "huawei_ttl", TEXT)},
    {CONTENT(13, "huawei_collapse_key", INT), .min = -1},
    {CONTENT(14, "bi_tag", TEXT)},
    {CONTENT(15, "fast_app_target", INT)},
    {CONTENT(16, "apns_id", TEXT)},
    {CONTENT(17, "collapse_id", TEXT)},
    {CONTENT(18, "push_type", TEXT)},
    {CONTENT(19, "badge", INT), .min = INT32_MIN, .max = INT32_MAX},
    {CONTENT(20, "category", TEXT)},
    {CONTENT(21, "thread-id", TEXT)},
    {CONTENT(22, "interruption_level", TEXT)},
    {CONTENT(23, "url-args", TEXT) | FIELD_LIST},
    {CONTENT(24, "name", TEXT)},
    {CONTENT(25, "volume", REAL)},
    {CONTENT(26, "relevance-score", REAL)},
    {CONTENT(27, "alert", JSON)},
    {CONTENT(28, "content-state", JSON)},
    {CONTENT(29, "attributes", JSON)},
    {CONTENT(30, "event", TEXT)},
    {CONTENT(31, "attributes-type", TEXT)},
    {CONTENT(32, "stale-date", INT)},
    {CONTENT(33, "dismissal-date", INT)},
    {CONTENT(34, "timestamp", INT)},
    {},
};

/* Open, as gorush is. That also lets `sound` be either a string or an object. */
const shape_t gorush_entry_shape = {
    .name = "GorushNotification", .size = sizeof(gorush_entry_t), .open = true, .parts = {fields}};

/* Where a field goes in the message. Of two rows for one place, the first that is given wins. */
typedef struct {
    const char *from; /* Null ends the table */
    const char *to;
} move_t;

#define APNS_HEADERS "overrides.apns.headers."
#define APS "overrides.apns.payload.aps."
#define FCM "overrides.fcm."
#define HUAWEI "overrides.huawei."

static const move_t ios_moves[] = {
    {"data", "data"},
    {"alert.title", "title"},
    {"title", "title"},
    {"alert.body", "body"},
    {"message", "body"},
    {"image", "image"},
    {"topic", APNS_HEADERS "apns-topic"},
    {"push_type", APNS_HEADERS "apns-push-type"},
    {"apns_id", APNS_HEADERS "apns-id"},
    {"collapse_id", APNS_HEADERS "apns-collapse-id"},
    {"alert.subtitle", APS "alert.subtitle"},
    {"alert.action", APS "alert.action"},
    {"alert.action-loc-key", APS "alert.action-loc-key"},
    {"alert.launch-image", APS "alert.launch-image"},
    {"alert.loc-key", APS "alert.loc-key"},
    {"alert.loc-args", APS "alert.loc-args"},
    {"alert.title-loc-key", APS "alert.title-loc-key"},
    {"alert.title-loc-args", APS "alert.title-loc-args"},
    {"alert.summary-arg", APS "alert.summary-arg"},
    {"alert.summary-arg-count", APS "alert.summary-arg-count"},
    {"name", APS "sound.name"},
    {"volume", APS "sound.volume"},
    {"sound.name", APS "sound.name"},
    {"sound.volume", APS "sound.volume"},
    {"sound.critical", APS "sound.critical"},
    {"sound", APS "sound"},
    {"category", APS "category"},
    {"thread-id", APS "thread-id"},
    {"interruption_level", APS "interruption-level"},
    {"url-args", APS "url-args"},
    {"relevance-score", APS "relevance-score"},
    {"content-state", APS "content-state"},
    {"attributes", APS "attributes"},
    {"attributes-type", APS "attributes-type"},
    {"event", APS "event"},
    {"stale-date", APS "stale-date"},
    {"dismissal-date", APS "dismissal-date"},
    {"timestamp", APS "timestamp"},
    {"content_available", APS "content-available"},
    {"mutable_content", APS "mutable-content"},
    {},
};

static const move_t android_moves[] = {
    {"data", "data"},
    {"title", "title"},
    {"notification.title", "title"},
    {"message", "body"},
    {"notification.body", "body"},
    {"image", "image"},
    {"notification.image", "image"},
    {"android", FCM "android"},
    {"webpush", FCM "webpush"},
    {"apns", FCM "apns"},
    {"fcm_options", FCM "fcm_options"},
    {"priority", FCM "android.priority"},
    {"content_available", FCM "apns.payload.aps.content-available"},
    {"mutable_content", FCM "apns.payload.aps.mutable-content"},
    {},
};

static const move_t huawei_moves[] = {
    {"data", "data"},
    {"title", "title"},
    {"huawei_notification.title", "title"},
    {"message", "body"},
    {"huawei_notification.body", "body"},
    {"image", "image"},
    {"huawei_data", HUAWEI "data"},
    {"huawei_notification", HUAWEI "android.notification"},
    {"huawei_ttl", HUAWEI "android.ttl"},
    {"huawei_collapse_key", HUAWEI "android.collapse_key"},
    {"bi_tag", HUAWEI "android.bi_tag"},
    {"fast_app_target", HUAWEI "android.fast_app_target"},
    {"category", HUAWEI "android.category"},
    {},
};

constexpr int MAX_STEP = 32; /* the longest name in a path above */

static void take_step(str_t *path, char name[MAX_STEP])
{
    const str_t step = str_cut(path, '.');

    ENSURE(step.len < MAX_STEP);
    *(char *)mempcpy(name, step.ptr, step.len) = '\0';
}

static json_object *find(json_object *tree, const char *path)
{
    char name[MAX_STEP];

    for (str_t rest = str_from(path); rest.len > 0;) {
        take_step(&rest, name);
        tree = json_member(tree, name);
    }
    return tree;
}

/* Takes over `value`, and drops it if its place is taken. */
static void place(json_object *tree, const char *path, json_object *value)
{
    char name[MAX_STEP];
    str_t rest = str_from(path);

    for (take_step(&rest, name); rest.len > 0; take_step(&rest, name)) {
        if (json_object_is_type(tree, json_type_object) && json_member(tree, name) == nullptr) {
            json_object_object_add(tree, name, json_object_new_object());
        }
        tree = json_member(tree, name);
    }
    if (json_object_is_type(tree, json_type_object) && json_member(tree, name) == nullptr) {
        json_object_object_add(tree, name, value);
    } else {
        json_object_put(value);
    }
}

/* To a Go program, a zero value is one that was not given. */
static bool is_given(json_object *value)
{
    if (json_object_is_type(value, json_type_object)) {
        return json_object_object_length(value) > 0;
    }
    if (json_object_is_type(value, json_type_array)) {
        return json_object_array_length(value) > 0;
    }
    return json_object_get_boolean(value);
}

static void move_all(json_object *message, json_object *entry, const move_t *moves)
{
    for (const move_t *move = moves; move->from != nullptr; move++) {
        json_object *value = find(entry, move->from);
        json_object *copy = nullptr;

        if (!is_given(value)) {
            continue;
        }

        /* Apple's flags are numbers. */
        if (json_object_is_type(value, json_type_boolean)) {
            copy = json_object_new_int(1);
        } else {
            json_object_deep_copy(value, &copy, nullptr);
        }
        place(message, move->to, copy);
    }
}

static bool has_priority(json_object *entry, const char *priority)
{
    return str_is(json_str(json_member(entry, "priority")), priority);
}

static void adjust_for_ios(json_object *message, json_object *entry)
{
    json_object *badge = json_member(entry, "badge");
    json_object *body = json_member(message, "body");

    if (badge != nullptr && json_object_get_int(badge) >= 0) {
        place(message, "badge", json_object_get(badge));
    }
    if (json_member(entry, "expiration") != nullptr) {
        place(message, APNS_HEADERS "apns-expiration",
              json_object_get(json_member(entry, "expiration")));
    }
    if (has_priority(entry, "normal") || has_priority(entry, "high")) {
        place(message, APNS_HEADERS "apns-priority",
              json_object_new_int(has_priority(entry, "high") ? 10 : 5));
    }
    if (body != nullptr && json_member(message, "title") == nullptr &&
        find(entry, "alert.body") == nullptr) {
        place(message, APS "alert", json_object_get(body));
    }
}

static void adjust_for_android(json_object *message, json_object *entry, gorush_platform_t platform)
{
    json_object *sound = json_member(entry, "sound");

    if (json_str(sound).len > 0) {
        place(message, "sound", json_object_get(sound));
    }
    if (platform == GORUSH_HUAWEI && has_priority(entry, "high")) {
        place(message, HUAWEI "android.urgency", json_object_new_string("HIGH"));
    }
}

const message_t *gorush_message(task_t *task, gorush_platform_t platform, json_object *json,
                                gorush_target_t target)
{
    static const move_t *const moves[] = {
        [GORUSH_IOS] = ios_moves, [GORUSH_ANDROID] = android_moves, [GORUSH_HUAWEI] = huawei_moves};
    json_object *message = json_object_new_object();

    move_all(message, json, moves[platform]);
    if (platform == GORUSH_IOS) {
        adjust_for_ios(message, json);
    } else {
        adjust_for_android(message, json, platform);
    }
    if (target.kind != nullptr) {
        const char *override = platform == GORUSH_ANDROID ? FCM : HUAWEI;

        place(message, str_printf(&task->arena, "%s%s", override, target.kind).ptr,
              json_object_new_string_len(target.name.ptr, (int)target.name.len));
    }

    /* The sender reads it back through the same shape. */
    const message_t *values =
        input_from_json(task, &message_shape, str_copy(&task->arena, json_compact(message)));

    json_object_put(message);
    return values;
}
