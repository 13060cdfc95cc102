/* One entry of a gorush request, and the message that it stands for. */
#pragma once

#include "http/json.h"
#include "push/provider/message.h"

typedef enum {
    GORUSH_IOS = 1,
    GORUSH_ANDROID,
    GORUSH_HUAWEI,
} gorush_platform_t;

/* The fields that say where an entry goes. The rest is only checked, and read from the JSON. */
typedef struct {
    value_t platform;
    value_t tokens;
    value_t to;
    value_t topic;
    value_t condition;
    value_t notif_id;
    value_t message;
    value_t priority;
    value_t expiration;
    value_t production;
    value_t development;
    value_t app_id;
    value_t content[35];
} gorush_entry_t;

extern const shape_t gorush_entry_shape;

/* A topic or a condition, instead of tokens. */
typedef struct {
    const char *kind; /* Null for none */
    str_t name;
} gorush_target_t;

/* Null, with the problem, if the message is not valid. `json` is the entry as it was sent. */
const message_t *gorush_message(task_t *task, gorush_platform_t platform, json_object *json,
                                gorush_target_t target);
