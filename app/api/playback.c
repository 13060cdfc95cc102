#include "media/playback.h"

#include <inttypes.h>

#include "api/resources.h"
#include "http/reply.h"
#include "media/plays.h"

/* See nginx/playback.conf. */
#define FILES_LOCATION "/.media/"

typedef struct {
    value_t token;
} playback_query_t;

static const field_t playback_inputs[] = {
    {FIELD(playback_query_t, token, TEXT), .flags = FIELD_SECRET,
     .doc = "From a signed link, in place of `Authorization`."},
    {},
};

/* Players and podcast apps add parameters of their own. */
static const shape_t playback_query_shape = {
    .size = sizeof(playback_query_t), .open = true, .parts = {playback_inputs}};

#define LINK_FIELD(name) FIELD_NAMED(name, TEXT), .flags = FIELD_NULLABLE

/* The links come in the order of part_t. */
static const field_t link_fields[] = {
    {LINK_FIELD("play"), .doc = "A path with its query. Like the next two, null if there is none."},
    {LINK_FIELD("cover")},
    {LINK_FIELD("thumbnail")},
    {FIELD_NAMED("expires_at", TIME)},
    {},
};

static const shape_t links_shape = {.name = "Links", .parts = {link_fields}};

/* Without an account, an address and a program are all that tell listeners apart. */
static void count_play(const call_t *call, const viewer_t *listener, const item_t *item)
{
    const str_t *params = call->request->params;
    buf_t stranger = {.arena = &call->task->arena};

    if (item->state != ITEM_PUBLISHED || viewer_is_server(&call->viewer)) {
        return;
    }
    buf_add(&stranger, params[PARAM_ADDRESS]);
    buf_add(&stranger, params[PARAM_USER_AGENT]);
    plays_note(item->id, listener->user != 0 ? STR_OF(listener->user) : buf_str(&stranger));
}

static void send_to(const call_t *call, const blob_place_t *place)
{
    request_t *request = call->request;

    /* A copy may be kept, but each use is checked: the item may have gone, or changed its media. */
    reply_header(request, "Cache-Control", STR("private, no-cache"));
    if (place->url.len > 0) {
        request->status = 302;
        reply_header(request, "Location", place->url);
    } else {
        request->status = 200;
        reply_header(request, "X-Accel-Redirect",
                     str_printf(&call->task->arena, FILES_LOCATION "%.*s", STR_ARG(place->file)));
    }
}

static bool send_part(call_t *call)
{
    const part_t part = *(const part_t *)call->route->context;
    const value_t *token = &((const playback_query_t *)call->query)->token;
    const bool is_head = str_is(call->request->params[PARAM_METHOD], "HEAD");
    viewer_t listener = call->viewer;
    playable_t playable;
    blob_place_t place;
    uint64_t id = 0;

    if (!call_id(call, 0, &id) ||
        !(token->given ? playback_open_link(call->task, token->text, id, &listener, &playable)
                       : playback_open(call->task, &listener, id, &playable)) ||
        !playback_locate(call->task, &playable, part, is_head ? "HEAD" : "GET",
                         call->request->is_remote, &place)) {
        return false;
    }
    if (part == PART_MEDIA && !is_head) {
        count_play(call, &listener, playable.item);
    }
    send_to(call, &place);
    return true;
}

static bool make_links(call_t *call)
{
    arena_t *arena = &call->task->arena;
    playable_t playable;
    usec_t expires_at = 0;
    uint64_t id = 0;

    if (!call_id(call, 0, &id) || !playback_open(call->task, &call->viewer, id, &playable)) {
        return false;
    }

    const str_t token = playback_sign(arena, &call->viewer, &playable, &expires_at);

    emit_open(call->out, nullptr, '{');
    for (part_t part = 0; part < PARTS; part++) {
        const char *name = link_fields[part].name;

        emit_str_or_null(
            call->out, name,
            playback_has(arena, &playable, part)
                ? str_printf(arena, "/v1/items/%" PRIu64 "/%s?token=%.*s", id, name, STR_ARG(token))
                : STR(""));
    }
    emit_time(call->out, "expires_at", expires_at);
    emit_close(call->out, '}');
    return true;
}

#define PART_ROUTE(part)                                                                \
    POOL_ENTITY, ACCESS_ANYONE, .flags = ROUTE_GIVES_FILE | ROUTE_HOT,                  \
        .query = &playback_query_shape, .handle = send_part, .context = &(const part_t) \
    {                                                                                   \
        part                                                                            \
    }

const route_t playback_routes[] = {
    {HTTP_GET, "/v1/items/{id}/play", PART_ROUTE(PART_MEDIA), .name = "playItem",
     .summary = "Sends an item's media, with ranges, or redirects to it or to the item's `url`."},
    {HTTP_GET, "/v1/items/{id}/cover", PART_ROUTE(PART_COVER), .name = "getItemCover",
     .summary = "Sends an item's cover, or else a picture of its media."},
    {HTTP_GET, "/v1/items/{id}/thumbnail", PART_ROUTE(PART_THUMBNAIL), .name = "getItemThumbnail",
     .summary = "Sends the same picture, small."},
    {HTTP_GET, "/v1/items/{id}/links", POOL_ENTITY, ACCESS_ANYONE, .flags = ROUTE_HOT,
     .reply = &links_shape, .handle = make_links, .name = "getItemLinks",
     .summary = "Signs links to an item's media and pictures, for players that send no headers."},
    {},
};
