#include "api/resources.h"
#include "push/preference.h"

static bool respond(call_t *call)
{
    task_t *task = call->task;
    preference_t preference;
    uint64_t user = 0;

    if (!call_own_user(call, 0, &user) ||
        !(call->route->method == HTTP_GET
              ? preference_load(task, user, &preference)
              : preference_change(task, user, call->body, &preference))) {
        return false;
    }
    preference_emit(call->out, nullptr, &preference);
    return true;
}

const route_t push_preference_routes[] = {
    {HTTP_GET, "/v1/users/{id}/push-preferences", POOL_PUSH, ACCESS_SIGNED_IN, SCOPE_DEVICES,
     .reply = &preference_shape, .handle = respond, .name = "getPushPreferences",
     .summary = "Gets one's own opt-outs and quiet hours."},
    {HTTP_PATCH, "/v1/users/{id}/push-preferences", POOL_PUSH, ACCESS_SIGNED_IN, SCOPE_DEVICES,
     ROUTE_BEFORE_TERMS, .body = &preference_change_shape, .reply = &preference_shape,
     .handle = respond, .name = "changePushPreferences",
     .summary = "Changes one's own opt-outs and quiet hours."},
    {},
};
