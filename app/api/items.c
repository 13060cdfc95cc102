#include "api/resources.h"
#include "api/respond.h"
#include "entity/item_write.h"

static bool create_item(call_t *call)
{
    uint64_t id = 0;

    return item_create(call->task, &call->viewer, call->body, &id) &&
           respond_entity(call, &item_view, id);
}

static bool edit_item(call_t *call)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) && item_edit(call->task, &call->viewer, id, call->body) &&
           respond_entity(call, &item_view, id);
}

static bool delete_item(call_t *call)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) && item_delete(call->task, &call->viewer, id);
}

const route_t item_routes[] = {
    {HTTP_POST, "/v1/items", POOL_ENTITY, ACCESS_USER, .body = &item_create_shape,
     .reply = &item_shape, .status = 201, .handle = create_item, .name = "createItem",
     .summary = "Publishes, schedules or drafts an item."},
    {HTTP_GET, "/v1/items/{id}", POOL_ENTITY, ACCESS_ANYONE, .flags = ROUTE_HOT,
     .reply = &item_shape, .handle = respond_one, .context = &item_view, .name = "getItem",
     .summary = "Gets an item."},
    {HTTP_PATCH, "/v1/items/{id}", POOL_ENTITY, ACCESS_SIGNED_IN, .body = &item_edit_shape,
     .reply = &item_shape, .handle = edit_item, .name = "editItem",
     .summary = "Changes one's own item, or publishes a draft."},
    {HTTP_DELETE, "/v1/items/{id}", POOL_ENTITY, ACCESS_SIGNED_IN, .flags = ROUTE_BEFORE_TERMS,
     .handle = delete_item, .name = "deleteItem",
     .summary = "Deletes one's own item, or one in one's own group."},
    {},
};
