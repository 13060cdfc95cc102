#include "api/paging.h"
#include "api/resources.h"
#include "entity/posting.h"
#include "entity/relation.h"
#include "entity/user_ref.h"
#include "list/feed.h"
#include "list/inbox.h"
#include "list/search.h"
#include "list/trending.h"

/* A list that belongs to what the path names, and is as visible as that is. */
typedef struct {
    bool (*find_owner)(call_t *call, uint64_t *owner);
    const timeline_t *timeline;
    const view_t *view;
} owned_list_t;

static bool of_user(call_t *call, uint64_t *owner)
{
    return call_seen_user(call, 0, owner);
}

static bool of_self(call_t *call, uint64_t *owner)
{
    return call_own_user(call, 0, owner);
}

static bool of_own_drafts(call_t *call, uint64_t *owner)
{
    const bool ok = of_self(call, owner);

    *owner = posting_drafts_of(*owner);
    return ok;
}

static bool of_item(call_t *call, uint64_t *owner)
{
    return call_id(call, 0, owner) && see_item(call->task, &call->viewer, *owner) != nullptr;
}

static bool of_group(call_t *call, uint64_t *owner)
{
    return call_id(call, 0, owner) && see_group(call->task, &call->viewer, *owner) != nullptr;
}

static bool of_comment(call_t *call, uint64_t *owner)
{
    return call_id(call, 0, owner) && see_comment(call->task, &call->viewer, *owner) != nullptr;
}

static bool list_owned(call_t *call)
{
    const owned_list_t *list = call->route->context;
    uint64_t owner = 0;

    return list->find_owner(call, &owner) &&
           paging_respond(call, list->timeline, IDS_ONE(owner), list->view, HEADING_OLDER);
}

/* One page that is in no order by time, and so has no cursors and follows none. */
static bool list_hot_items(call_t *call)
{
    const list_query_t *query = call->query;
    ids_t items;

    if (query->cursor.given || query->before.given || query->after.given) {
        return FAIL(call->task, PROBLEM_UNAVAILABLE, "the hot set has only a first page");
    }
    return trending_first(call->task, paging_limit(call), &items) &&
           respond_ids(call, &item_view, items);
}

static bool list_feed(call_t *call)
{
    sight_t sight;
    list_t list;

    if (call->task->degraded) {
        return list_hot_items(call);
    }
    if (!sight_open(call->task, &call->viewer, &sight)) {
        return false;
    }
    feed_open(call->task, &sight, &list);

    const bool ok = paging_begin(call, &list, call->viewer.user, HEADING_OLDER);

    emit_close(call->out, '}');
    return ok;
}

static bool list_inbox(call_t *call)
{
    int64_t unread = 0;
    sight_t sight;
    list_t list;

    if (!sight_open(call->task, &call->viewer, &sight)) {
        return false;
    }
    inbox_open(call->task, &sight, &list);

    const bool ok = paging_begin(call, &list, call->viewer.user, HEADING_OLDER) &&
                    inbox_count_unread(call->task, &sight, &unread);

    emit_int(call->out, "unread_count", unread);
    emit_close(call->out, '}');
    return ok;
}

typedef struct {
    value_t up_to;
} reading_t;

static bool read_inbox(call_t *call)
{
    return inbox_mark_read(call->task, call->viewer.user,
                           ((const reading_t *)call->body)->up_to.id);
}

/* Trending, or with an index a search. */
static bool list_unordered(call_t *call, const search_index_t *index)
{
    const list_query_t *query = call->query;
    const size_t limit = paging_limit(call);
    sight_t sight;

    emit_open(call->out, nullptr, '{');

    const bool ok = sight_open(call->task, &call->viewer, &sight) &&
                    (index != nullptr
                         ? search_emit(call->task, index, &sight, query->q.text, query->cursor.text,
                                       limit, call->out)
                         : trending_emit(call->task, &sight, query->cursor.text, limit, call->out));

    emit_close(call->out, '}');
    return ok;
}

static bool list_trending(call_t *call)
{
    return list_unordered(call, nullptr);
}

static bool check_one_way(call_t *call)
{
    const list_query_t *query = call->query;

    return query->ids.given + query->q.given +
                   (query->order.given || query->before.given || query->after.given) <=
               1 ||
           FAIL_FIELD(call->task, PROBLEM_INVALID_FIELD, query->q.given ? "q" : "ids",
                      "ids, q and an order by time cannot be combined");
}

static bool list_items(call_t *call)
{
    const list_query_t *query = call->query;

    if (!check_one_way(call)) {
        return false;
    }
    if (query->ids.given || query->q.given) {
        return query->ids.given ? respond_many(call) : list_unordered(call, &title_index);
    }
    return paging_respond(call, &postings, posting_everything(), &item_view, HEADING_OLDER);
}

static bool list_users(call_t *call)
{
    const list_query_t *query = call->query;
    const ids_t ids = {.at = ARENA_NEW(&call->task->arena, uint64_t, query->ids.count),
                       .count = query->ids.count};
    str_t *refs = ARENA_NEW(&call->task->arena, str_t, ids.count);

    if (!check_one_way(call)) {
        return false;
    }
    if (!query->ids.given) {
        return query->q.given ? list_unordered(call, &handle_index)
                              : FAIL_FIELD(call->task, PROBLEM_MISSING_FIELD, "q", "give q or ids");
    }
    for (size_t i = 0; i < ids.count; i++) {
        refs[i] = query->ids.items[i].text;
    }
    return user_ref_guess_all(call->task, &call->viewer, refs, ids.count, ids.at) &&
           respond_ids(call, &user_view, ids);
}

static const field_t item_finding_inputs[] = {
    {FIELD(list_query_t, q, TEXT), .min = 1, .max = TITLE_MAX,
     .doc = "Finds items whose title starts so, in any letter case."},
    {FIELD(list_query_t, ids, ID), .flags = FIELD_LIST, .max_count = PAGE_MAX_LIMIT,
     .doc = "Gets these items."},
    {},
};

static const field_t user_finding_inputs[] = {
    {FIELD(list_query_t, q, TEXT), .min = 1, .max = HANDLE_MAX,
     .doc = "Finds users whose handle starts so, in any letter case."},
    {FIELD(list_query_t, ids, TEXT), .flags = FIELD_LIST, .max_count = PAGE_MAX_LIMIT,
     .check = user_ref_check, .doc = "Gets these users."},
    {},
};

static const field_t reading_inputs[] = {
    {FIELD(reading_t, up_to, ID), .doc = "The newest row that was read. By default all are."},
    {},
};

static const field_t inbox_fields[] = {
    {FIELD_NAMED("data", OBJECT), .flags = FIELD_LIST, .shape = &inbox_row_shape},
    {FIELD_NAMED("unread_count", INT), .doc = "Among the newest 100 rows."},
    {},
};

static const shape_t items_query_shape = {
    .size = sizeof(list_query_t), .parts = {paging_inputs, start_inputs, item_finding_inputs}};
static const shape_t users_query_shape = {.size = sizeof(list_query_t),
                                          .parts = {paging_inputs, user_finding_inputs}};
static const shape_t ranked_query_shape = {.size = sizeof(list_query_t), .parts = {paging_inputs}};
static const shape_t reading_shape = {.size = sizeof(reading_t), .parts = {reading_inputs}};
static const shape_t inbox_page_shape = {.name = "InboxPage",
                                         .parts = {inbox_fields, cursor_outputs}};
static const shape_t user_card_page_shape = PAGE_SHAPE("UserCardPage", user_card_shape);

/* A list of `kind`s: user, user_card, item, group or comment. */
#define OWNED_LIST(route_path, who, find_owner, timeline, kind)                             \
    HTTP_GET, (route_path), POOL_LIST, ACCESS_##who, .query = &timed_query_shape,           \
        .reply = &kind##_page_shape, .handle = list_owned, .context = &(const owned_list_t) \
    {                                                                                       \
        (find_owner), &(timeline), &kind##_view                                             \
    }

const route_t list_routes[] = {
    {HTTP_GET, "/v1/feed", POOL_LIST, ACCESS_USER, .flags = ROUTE_HOT, .query = &timed_query_shape,
     .reply = &item_page_shape, .handle = list_feed, .name = "listFeed",
     .summary = "Items of the users that one follows and of one's groups."},
    {HTTP_GET, "/v1/inbox", POOL_LIST, ACCESS_USER, .query = &timed_query_shape,
     .reply = &inbox_page_shape, .handle = list_inbox, .name = "listInbox",
     .summary = "Follows, likes, comments and replies that one received."},
    {HTTP_PUT, "/v1/inbox/read", POOL_LIST, ACCESS_USER, .flags = ROUTE_BEFORE_TERMS,
     .body = &reading_shape, .handle = read_inbox, .name = "markInboxRead",
     .summary = "Marks the inbox as read."},
    {HTTP_GET, "/v1/trending", POOL_LIST, ACCESS_ANYONE, .flags = ROUTE_HOT,
     .query = &ranked_query_shape, .reply = &item_page_shape, .handle = list_trending,
     .name = "listTrending", .summary = "Public items, ranked by attention and age."},
    {HTTP_GET, "/v1/items", POOL_LIST, ACCESS_ANYONE, .query = &items_query_shape,
     .reply = &item_page_shape, .handle = list_items, .context = &item_view, .name = "listItems",
     .summary = "All public items, or items by title or by id."},
    {HTTP_GET, "/v1/users", POOL_LIST, ACCESS_ANYONE, .query = &users_query_shape,
     .reply = &user_page_shape, .handle = list_users, .name = "findUsers",
     .summary = "Users by handle or by id."},
    {OWNED_LIST("/v1/users/{id}/items", ANYONE, of_user, postings, item), .name = "listUserItems",
     .summary = "A user's published items."},
    {OWNED_LIST("/v1/users/{id}/drafts", SIGNED_IN, of_own_drafts, postings, item),
     .name = "listDrafts",
     .summary =
         "One's own items that are not published: drafts, scheduled ones and those taken down."},
    {OWNED_LIST("/v1/users/{id}/followers", ANYONE, of_user, follows.by_target, user),
     .name = "listFollowers", .summary = "A user's followers."},
    {OWNED_LIST("/v1/users/{id}/following", ANYONE, of_user, follows.by_actor, user),
     .name = "listFollowing", .summary = "Whom a user follows."},
    {OWNED_LIST("/v1/users/{id}/likes", ANYONE, of_user, likes.by_actor, item),
     .name = "listUserLikes", .summary = "The items that a user likes."},
    {OWNED_LIST("/v1/users/{id}/groups", ANYONE, of_user, members.by_actor, group),
     .name = "listUserGroups", .summary = "A user's groups."},
    {OWNED_LIST("/v1/users/{id}/comments", ANYONE, of_user, authored_comments_timeline, comment),
     .name = "listUserComments", .summary = "A user's comments."},
    {OWNED_LIST("/v1/users/{id}/blocks", SIGNED_IN, of_self, blocks.by_actor, user_card),
     .name = "listBlocks", .summary = "Whom one has blocked."},
    {OWNED_LIST("/v1/users/{id}/mutes", SIGNED_IN, of_self, mutes.by_actor, user_card),
     .name = "listMutes", .summary = "Whom one has muted."},
    {OWNED_LIST("/v1/items/{id}/comments", ANYONE, of_item, thread_timeline, comment),
     .name = "listComments", .summary = "An item's comments, without their replies."},
    {OWNED_LIST("/v1/items/{id}/likes", ANYONE, of_item, likes.by_target, user),
     .name = "listItemLikes", .summary = "Who likes an item."},
    {OWNED_LIST("/v1/comments/{id}/replies", ANYONE, of_comment, thread_timeline, comment),
     .name = "listReplies", .summary = "The thread under a comment."},
    {OWNED_LIST("/v1/groups/{id}/items", ANYONE, of_group, postings, item),
     .name = "listGroupItems", .summary = "A group's items."},
    {OWNED_LIST("/v1/groups/{id}/members", ANYONE, of_group, members.by_target, user),
     .name = "listMembers", .summary = "A group's members."},
    {},
};
