#include "api/resources.h"
#include "api/respond.h"
#include "media/disk.h"
#include "media/lifecycle.h"
#include "media/upload.h"

/* A form would be stored whole, boundaries and all, and fail much later as no media. */
static bool check_type(const call_t *call)
{
    str_t type = call->request->params[PARAM_CONTENT_TYPE];

    return !str_is_any_case(str_cut(&type, '/'), "multipart") ||
           FAIL_FIELD(call->task, PROBLEM_INVALID_FIELD, "Content-Type",
                      "the body must be the file itself, not a multipart form");
}

/* The parameter is the body's length. One in chunks has none, and is judged once it is there. */
static bool admit_upload(call_t *call)
{
    int64_t size = 0;

    if (!str_to_i64(call->request->params[PARAM_ADMISSION], &size)) {
        size = 0;
    }
    call->request->status = 204;
    return check_type(call) && upload_admit(call->task, call->viewer.user, size);
}

/* nginx calls twice: before it takes the body, and with the file that it has made of it. */
static bool upload(call_t *call)
{
    const str_t *params = call->request->params;
    uint64_t id = 0;

    /* Every nginx numbers its files alike, so the name could be that of somebody else's upload. */
    if (!disk_require_nginx(call->task, call->request->is_remote)) {
        return false;
    }
    if (params[PARAM_ADMISSION].len > 0) {
        return admit_upload(call);
    }
    return upload_accept(call->task, call->viewer.user, params[PARAM_BODY_FILE], &id) &&
           respond_entity(call, &media_view, id);
}

static bool delete_media(call_t *call)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) && lifecycle_delete(call->task, &call->viewer, id);
}

const route_t upload_routes[] = {
    {HTTP_POST, "/v1/media", POOL_ENTITY, ACCESS_USER, .flags = ROUTE_TAKES_FILE,
     .reply = &media_shape, .status = 201, .handle = upload, .name = "uploadMedia",
     .summary = "Uploads audio, video or an image, which an item can attach at once."},
    {HTTP_GET, "/v1/media/{id}", POOL_ENTITY, ACCESS_SIGNED_IN, .reply = &media_shape,
     .handle = respond_one, .context = &media_view, .name = "getMedia",
     .summary = "Gets the state of one's own upload."},
    {HTTP_DELETE, "/v1/media/{id}", POOL_ENTITY, ACCESS_SIGNED_IN, .flags = ROUTE_BEFORE_TERMS,
     .handle = delete_media, .name = "deleteMedia",
     .summary = "Deletes one's own upload, unless an item has it attached."},
    {},
};
