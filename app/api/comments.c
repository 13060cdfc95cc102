#include "api/resources.h"
#include "api/respond.h"
#include "entity/comment_write.h"

static bool create_comment(call_t *call)
{
    uint64_t item = 0;
    uint64_t id = 0;

    return call_id(call, 0, &item) &&
           comment_create(call->task, &call->viewer, item, call->body, &id) &&
           respond_entity(call, &comment_view, id);
}

static bool edit_comment(call_t *call)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) && comment_edit(call->task, &call->viewer, id, call->body) &&
           respond_entity(call, &comment_view, id);
}

static bool delete_comment(call_t *call)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) && comment_delete(call->task, &call->viewer, id);
}

const route_t comment_routes[] = {
    {HTTP_POST, "/v1/items/{id}/comments", POOL_ENTITY, ACCESS_USER, .body = &comment_create_shape,
     .reply = &comment_shape, .status = 201, .handle = create_comment, .name = "createComment",
     .summary = "Comments on an item, or replies to a comment."},
    {HTTP_GET, "/v1/comments", POOL_ENTITY, ACCESS_ANYONE, .query = &ids_query_shape,
     .reply = &comment_page_shape, .handle = respond_many, .context = &comment_view,
     .name = "getComments", .summary = "Gets comments by their ids."},
    {HTTP_GET, "/v1/comments/{id}", POOL_ENTITY, ACCESS_ANYONE, .reply = &comment_shape,
     .handle = respond_one, .context = &comment_view, .name = "getComment",
     .summary = "Gets a comment."},
    {HTTP_PATCH, "/v1/comments/{id}", POOL_ENTITY, ACCESS_SIGNED_IN, .body = &comment_edit_shape,
     .reply = &comment_shape, .handle = edit_comment, .name = "editComment",
     .summary = "Changes one's own comment."},
    {HTTP_DELETE, "/v1/comments/{id}", POOL_ENTITY, ACCESS_SIGNED_IN, .flags = ROUTE_BEFORE_TERMS,
     .handle = delete_comment, .name = "deleteComment",
     .summary = "Deletes one's own comment, or one on one's own item, with its thread."},
    {},
};
