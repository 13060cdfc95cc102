#include "push/automatic/notice.h"

#include "base/emit.h"
#include "base/log.h"
#include "base/text.h"
#include "entity/visibility.h"
#include "push/job/control.h"
#include "push/job/subject.h"

/* In bytes, so as to fit every vendor. */
constexpr int MAX_TITLE = 48;
constexpr int MAX_TEXT = 100;

static const struct {
    const char *type; /* in the message's data */
    const char *category;
    const char *const *wording;
} kinds[] = {
    [NOTICE_ITEM] = {"item", "update", &(const char *const){"{text}"}},
    [NOTICE_LIVE] = {"live", "live", &push_settings.live_text},
    [NOTICE_COMMENT] = {"comment", "social", &push_settings.comment_text},
    [NOTICE_FOLLOW] = {"follow", "social", &push_settings.follow_text},
    [NOTICE_LIKE] = {"like", "social", &push_settings.like_text},
};

uint64_t notice_cause(notice_kind_t kind, uint64_t actor, uint64_t subject)
{
    const bool by_anyone = kind == NOTICE_FOLLOW || kind == NOTICE_LIKE;
    const uint64_t parts[] = {kind, by_anyone ? actor : 0, subject};

    return str_hash(STR_OF(parts), 0) | 1;
}

static value_t text_value(str_t text)
{
    return (value_t){.given = text.len > 0, .text = text};
}

static void add_shortened(buf_t *out, str_t text, size_t size)
{
    buf_add(out, text.len <= size ? text : text_truncate(text, size - strlen("…")));
    buf_add_text(out, text.len <= size ? "" : "…");
}

static str_t body_of(arena_t *arena, const notice_t *notice)
{
    const char *wording = *kinds[notice->kind].wording;
    buf_t body = {.arena = arena};

    for (str_t rest = str_from(wording != nullptr ? wording : "{text}"); rest.len > 0;) {
        if (str_take_prefix(&rest, "{text}")) {
            add_shortened(&body, notice->text, MAX_TEXT);
        } else {
            buf_add_char(&body, *rest.ptr++);
            rest.len--;
        }
    }
    return buf_str(&body);
}

static const message_t *message_of(arena_t *arena, const notice_t *notice, const user_t *actor)
{
    buf_t title = {.arena = arena};
    buf_t data = {.arena = arena};

    add_shortened(&title, actor->name.len > 0 ? actor->name : actor->handle, MAX_TITLE);
    emit_open(&data, nullptr, '{');
    emit_text(&data, "type", kinds[notice->kind].type);
    emit_id(&data, "user", actor->id);
    if (notice->item != 0) {
        emit_id(&data, "item", notice->item);
    }
    if (notice->kind == NOTICE_COMMENT) {
        emit_id(&data, "comment", notice->subject);
    }
    emit_close(&data, '}');

    const message_t message = {.title = text_value(buf_str(&title)),
                               .body = text_value(body_of(arena, notice)),
                               .data = text_value(buf_str(&data))};

    return arena_copy(arena, &message, sizeof(message));
}

static push_draft_t draft_of(arena_t *arena, const notice_t *notice, const user_t *actor)
{
    const bool live = notice->kind == NOTICE_LIVE;
    push_draft_t draft = {.audience = notice->audience,
                          .message = message_of(arena, notice, actor),
                          .lane = live ? LANE_URGENT : LANE_NORMAL,
                          .category = category_find(str_from(kinds[notice->kind].category)),
                          .ttl = live ? PUSH_LIVE_TTL : 0,
                          .cause = notice_cause(notice->kind, actor->id, notice->subject)};

    draft.audience.actor = actor->id;
    return draft;
}

/* One that a provider cannot carry must not hold up the events behind it. */
static bool submit_drafts(task_t *task, push_draft_t *drafts, size_t count)
{
    while (!push_submit(task, drafts, count)) {
        size_t at = 0;

        while (at < count && !drafts[at].refused) {
            at++;
        }
        if (at == count) {
            return false;
        }
        log_problem("automatic_push_refused", &task->problem);
        task->problem.kind = PROBLEM_NONE;
        drafts[at] = drafts[--count];
    }
    return true;
}

bool notice_submit(task_t *task, const notice_t *notices, size_t count)
{
    push_draft_t *drafts = ARENA_NEW(&task->arena, push_draft_t, count);
    size_t drafted = 0;
    ids_t actor_ids = {};

    for (size_t i = 0; i < count; i++) {
        ids_add(&task->arena, &actor_ids, notices[i].actor);
    }

    const user_t **actors = see_users(task, &server_sight, actor_ids);

    for (size_t i = 0; actors != nullptr && i < count; i++) {
        if (actors[i] != nullptr && actors[i]->state == USER_ACTIVE) {
            drafts[drafted++] = draft_of(&task->arena, &notices[i], actors[i]);
        }
    }
    return actors != nullptr && submit_drafts(task, drafts, drafted);
}

bool notice_withdraw(task_t *task, ids_t causes)
{
    ids_t jobs = {};
    bool ok = causes.count == 0 || subject_find_unfinished(task, causes, &jobs);

    for (size_t i = 0; ok && i < jobs.count; i++) {
        ok =
            job_control(task, jobs.at[i], CONTROL_CANCELLED) || task_excuse(task, PROBLEM_CONFLICT);
    }
    return ok;
}
