#include "api/resources.h"
#include "api/respond.h"
#include "entity/group_write.h"
#include "entity/membership.h"

static bool create_group(call_t *call)
{
    uint64_t id = 0;

    return group_create(call->task, &call->viewer, call->body, &id) &&
           respond_entity(call, &group_view, id);
}

static bool edit_group(call_t *call)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) && group_edit(call->task, &call->viewer, id, call->body) &&
           respond_entity(call, &group_view, id);
}

static bool delete_group(call_t *call)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) && group_delete(call->task, &call->viewer, id);
}

static bool set_member(call_t *call)
{
    uint64_t group = 0;
    uint64_t user = 0;

    return call_id(call, 0, &group) && call_user(call, 1, &user) &&
           membership_set(call->task, &call->viewer, group, user, call->route->method == HTTP_PUT);
}

static bool visit_group(call_t *call)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) && group_visit(call->task, &call->viewer, id);
}

const route_t group_routes[] = {
    {HTTP_POST, "/v1/groups", POOL_ENTITY, ACCESS_USER, .body = &group_create_shape,
     .reply = &group_shape, .status = 201, .handle = create_group, .name = "createGroup",
     .summary = "Makes a group or a show, with the caller as its owner."},
    {HTTP_GET, "/v1/groups", POOL_ENTITY, ACCESS_ANYONE, .query = &ids_query_shape,
     .reply = &group_page_shape, .handle = respond_many, .context = &group_view,
     .name = "getGroups", .summary = "Gets groups by their ids."},
    {HTTP_GET, "/v1/groups/{id}", POOL_ENTITY, ACCESS_ANYONE, .reply = &group_shape,
     .handle = respond_one, .context = &group_view, .name = "getGroup", .summary = "Gets a group."},
    {HTTP_PATCH, "/v1/groups/{id}", POOL_ENTITY, ACCESS_SIGNED_IN, .body = &group_edit_shape,
     .reply = &group_shape, .handle = edit_group, .name = "editGroup",
     .summary = "Changes one's own group."},
    {HTTP_DELETE, "/v1/groups/{id}", POOL_ENTITY, ACCESS_SIGNED_IN, .flags = ROUTE_BEFORE_TERMS,
     .handle = delete_group, .name = "deleteGroup",
     .summary = "Deletes one's own group. Its items become their authors' drafts."},
    {HTTP_PUT, "/v1/groups/{id}/members/{user}", POOL_ENTITY, ACCESS_SIGNED_IN,
     .handle = set_member, .name = "addMember",
     .summary = "Joins a public group, or as its owner adds a user."},
    {HTTP_DELETE, "/v1/groups/{id}/members/{user}", POOL_ENTITY, ACCESS_SIGNED_IN,
     .flags = ROUTE_BEFORE_TERMS, .handle = set_member, .name = "removeMember",
     .summary = "Leaves a group, or as its owner removes a user."},
    {HTTP_PUT, "/v1/groups/{id}/visit", POOL_ENTITY, ACCESS_USER, .flags = ROUTE_BEFORE_TERMS,
     .handle = visit_group, .name = "visitGroup",
     .summary = "Makes the group the user's `last_group`."},
    {},
};
