#include "api/route.h"

#include "entity/user_ref.h"
#include "entity/visibility.h"

bool call_id(call_t *call, size_t arg, uint64_t *id)
{
    return (str_to_u64(call->args[arg], id) && *id != 0) ||
           FAIL(call->task, PROBLEM_NOT_FOUND, "the path has something that is not an id");
}

bool call_user(call_t *call, size_t arg, uint64_t *id)
{
    const http_method_t method = call->route->method;

    return user_ref_resolve(call->task, &call->viewer, call->args[arg],
                            method != HTTP_GET && method != HTTP_DELETE, id);
}

bool call_seen_user(call_t *call, size_t arg, uint64_t *id)
{
    return call_user(call, arg, id) && see_user(call->task, &call->viewer, *id) != nullptr;
}

bool call_own_user(call_t *call, size_t arg, uint64_t *id)
{
    return call_seen_user(call, arg, id) && require_owner(call->task, &call->viewer, *id);
}

scope_t route_scope(const route_t *route)
{
    if (route->scope != 0) {
        return route->scope;
    }
    return route->method == HTTP_GET ? SCOPE_READ : SCOPE_WRITE;
}

uint16_t route_status(const route_t *route)
{
    if (route->status != 0) {
        return route->status;
    }
    return route->reply != nullptr ? 200 : 204;
}
