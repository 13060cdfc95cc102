#include "push/automatic/consumer.h"

#include "base/host.h"
#include "entity/events.h"
#include "entity/posting.h"
#include "entity/visibility.h"
#include "push/automatic/sift.h"
#include "push/device/unbind.h"
#include "push/forget.h"

constexpr int RECENT_ITEMS = 500;

/* A batch of events, with how things stand now. The arrays have an element for each event. */
typedef struct {
    task_t *task;
    seen_item_t *items;
    seen_comment_t *comments;

    buf_t notices;
    ids_t withdrawn; /* causes */
} scene_t;

static bool is_about_item(const event_t *event)
{
    return event->type == EVENT_ITEM_PUBLISHED || event->type == EVENT_LIVE_STARTED ||
           event->type == EVENT_LIVE_ENDED || event->type == EVENT_LIKED;
}

static bool load_scene(scene_t *scene, const event_t *events, size_t count)
{
    task_t *task = scene->task;
    ids_t items = {};
    ids_t comments = {};

    for (const event_t *event = events; event < events + count; event++) {
        ids_add(&task->arena, &items, is_about_item(event) ? event->subject : 0);
        ids_add(&task->arena, &comments, event->type == EVENT_COMMENTED ? event->subject : 0);
    }

    scene->items = see_items(task, &server_sight, items);
    scene->comments =
        scene->items != nullptr ? see_comments(task, &server_sight, comments) : nullptr;
    return scene->comments != nullptr;
}

static void announce_item(scene_t *scene, const event_t *event, const seen_item_t *seen)
{
    const item_t *item = seen->item;
    const bool live = item->live && push_settings.on_live;
    const bool is_new = event->type == EVENT_ITEM_PUBLISHED && push_settings.on_item;
    const bool to_followers = item_reaches_followers(seen);
    const bool to_members = seen->group != nullptr && seen->group->posting == POSTING_OWNER &&
                            item_reaches_members(seen);
    notice_t notice = {live ? NOTICE_LIVE : NOTICE_ITEM,
                       item->author_id,
                       item->id,
                       item->id,
                       item->title,
                       .audience = {.kind = AUDIENCE_GROUP, .source = item->group_id}};

    if (to_followers) {
        notice.audience = (audience_t){.kind = AUDIENCE_FOLLOWERS,
                                       .source = item->author_id,
                                       .also_group = to_members ? item->group_id : 0};
    }
    if (item->notify && (live || is_new) && (to_followers || to_members)) {
        buf_add(&scene->notices, STR_OF(notice));
    }
}

static void tell(scene_t *scene, notice_t notice, uint64_t user, uint64_t other)
{
    const uint64_t both[] = {user, other};
    ids_t users = {};

    for (size_t i = 0; i < COUNT_OF(both); i++) {
        if (both[i] != 0 && both[i] != notice.actor) {
            ids_add(&scene->task->arena, &users, both[i]);
        }
    }
    if (users.count > 0) {
        notice.audience = audience_of_users(&scene->task->arena, users);
        buf_add(&scene->notices, STR_OF(notice));
    }
}

/* The author of the comment that a reply answers, if that user may see the reply. Else 0. */
static bool find_answered(task_t *task, const comment_t *reply, uint64_t *user)
{
    const comment_t *parent =
        reply->parent_id != 0 ? entity_get(task, &comment_entity, reply->parent_id) : nullptr;

    *user =
        parent != nullptr && see_comment(task, &(viewer_t){.user = parent->author_id}, reply->id)
            ? parent->author_id
            : 0;
    return task->problem.kind == PROBLEM_NONE || task_excuse(task, PROBLEM_NOT_FOUND);
}

static bool announce_comment(scene_t *scene, const seen_comment_t *seen)
{
    const comment_t *comment = seen->comment;
    const notice_t notice = {NOTICE_COMMENT, comment->author_id, comment->id, comment->item_id,
                             .text = comment->body};
    uint64_t answered = 0;

    if (!find_answered(scene->task, comment, &answered)) {
        return false;
    }
    tell(scene, notice, seen->item->author_id, answered);
    return true;
}

static bool announce(scene_t *scene, const event_t *event, size_t at)
{
    const uint64_t actor = event->actor;
    const item_t *item = scene->items[at].item;

    if ((event->type == EVENT_ITEM_PUBLISHED || event->type == EVENT_LIVE_STARTED) &&
        item != nullptr) {
        announce_item(scene, event, &scene->items[at]);
    } else if (event->type == EVENT_FOLLOWED) {
        tell(scene, (notice_t){NOTICE_FOLLOW, actor, .subject = event->subject}, event->subject, 0);
    } else if (event->type == EVENT_LIKED && item != nullptr) {
        tell(scene, (notice_t){NOTICE_LIKE, actor, item->id, item->id, .text = item->title},
             item->author_id, 0);
    } else if (scene->comments[at].comment != nullptr) {
        return announce_comment(scene, &scene->comments[at]);
    }
    return true;
}

static void withdraw_item(scene_t *scene, uint64_t author, uint64_t item)
{
    ids_add(&scene->task->arena, &scene->withdrawn, notice_cause(NOTICE_ITEM, author, item));
    ids_add(&scene->task->arena, &scene->withdrawn, notice_cause(NOTICE_LIVE, author, item));
}

static void note_withdrawals(scene_t *scene, const event_t *event, const item_t *item)
{
    arena_t *arena = &scene->task->arena;
    const bool live_is_over = event->type == EVENT_LIVE_ENDED && (item == nullptr || !item->live);

    if (event->type == EVENT_ITEM_WITHDRAWN) {
        withdraw_item(scene, event->actor, event->subject);
    }
    if (live_is_over) {
        ids_add(arena, &scene->withdrawn, notice_cause(NOTICE_LIVE, event->actor, event->subject));
    }
    if (event->type == EVENT_COMMENT_DELETED) {
        ids_add(arena, &scene->withdrawn,
                notice_cause(NOTICE_COMMENT, event->actor, event->subject));
    }
}

/*
 * A ban, or a narrowing of an item or a group, stops the pushes that still wait for followers who
 * may no longer see their item. Those are the subject itself, or among its newest.
 */
static bool note_hidden(scene_t *scene, const event_t *events, size_t count)
{
    task_t *task = scene->task;
    const span_t newest = {.from = ENTRY_TOP, .direction = -1, .limit = RECENT_ITEMS};
    ids_t subjects = {};
    slice_t slice;

    for (const event_t *event = events; event < events + count; event++) {
        if (event->type == EVENT_WITHDRAWAL) {
            ids_add(&task->arena, &subjects, event->subject);
        }
    }
    if (!timeline_read(task, &postings, subjects, &newest, &slice)) {
        return false;
    }
    for (size_t i = 0; i < slice.count; i++) {
        ids_add(&task->arena, &subjects, slice.entries[i].id);
    }

    const seen_item_t *seen = see_items(task, &server_sight, subjects);

    for (size_t i = 0; seen != nullptr && i < subjects.count; i++) {
        if (seen[i].item != nullptr && !item_reaches_followers(&seen[i])) {
            withdraw_item(scene, seen[i].item->author_id, subjects.at[i]);
        }
    }
    return seen != nullptr;
}

/* Nothing is loaded for the rest, which with likes off are most events. */
static bool can_matter(const event_t *event)
{
    switch (event->type) {
    case EVENT_LIKED:
        return push_settings.on_like;
    case EVENT_FOLLOWED:
        return push_settings.on_follow;
    case EVENT_COMMENTED:
        return push_settings.on_comment;
    case EVENT_UNLIKED:
    case EVENT_UNFOLLOWED:
        return false;
    default:
        return true;
    }
}

static bool push_automatically(task_t *task, const event_t *all, size_t all_count)
{
    event_t *events = ARENA_NEW(&task->arena, event_t, all_count);
    size_t count = 0;

    for (size_t i = 0; i < all_count; i++) {
        events[count] = all[i];
        count += can_matter(&all[i]);
    }

    scene_t scene = {.task = task, .notices.arena = &task->arena};
    bool ok = load_scene(&scene, events, count) && note_hidden(&scene, events, count);

    for (size_t i = 0; ok && i < count; i++) {
        note_withdrawals(&scene, &events[i], scene.items[i].item);
        ok = announce(&scene, &events[i], i);
    }

    notice_t *notices = (notice_t *)buf_text(&scene.notices);
    size_t notice_count = scene.notices.len / sizeof(notice_t);

    return ok && notice_withdraw(task, scene.withdrawn) &&
           sift_notices(task, notices, &notice_count) && notice_submit(task, notices, notice_count);
}

static bool handle(task_t *task, const event_t *events, size_t count)
{
    bool ok = host_settings.mode == MODE_PUSH || push_automatically(task, events, count);

    for (const event_t *event = events; ok && event < events + count; event++) {
        if (event->type == EVENT_SESSION_ENDED) {
            ok = device_end_session(task, event->actor, event->subject);
        } else if (event->type == EVENT_USER_DELETED) {
            ok = push_forget_user(task, event->subject);
        }
    }
    return ok;
}

const event_consumer_t push_consumer = {.name = "push", .handle = handle};
