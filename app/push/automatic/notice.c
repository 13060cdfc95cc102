#include "push/automatic/notice.h"

#include "base/emit.h"
#include "base/log.h"
#include "base/text.h"
#include "push/job/control.h"
#include "push/job/subject.h"
#include "push/lookup.h"

/* In bytes, so as to fit every vendor. */
enum {
    MAX_TITLE = 48,
    MAX_TEXT = 100,
};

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

    for (str_t rest = str_from(wording != NULL ? wording : "{text}"); rest.len > 0;) {
        if (str_take_prefix(&rest, "{text}")) {
            add_shortened(&body, notice->text, MAX_TEXT);
        } else {
            buf_add_char(&body, *rest.ptr++);
            rest.len--;
        }
    }
    return buf_str(&body);
}

static const message_t *message_of(arena_t *arena, const notice_t *notice)
{
    const user_t *actor = notice->actor;
    buf_t title = {.arena = arena};
    buf_t data = {.arena = arena};

    add_shortened(&title, actor->name.len > 0 ? actor->name : actor->handle, MAX_TITLE);
    emit_open(&data, NULL, '{');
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

static push_draft_t draft_of(arena_t *arena, const notice_t *notice, uint64_t cause)
{
    const bool live = notice->kind == NOTICE_LIVE;
    push_draft_t draft = {.audience = notice->audience,
                          .message = message_of(arena, notice),
                          .lane = live ? LANE_URGENT : LANE_NORMAL,
                          .category = category_find(str_from(kinds[notice->kind].category)),
                          .ttl = live ? PUSH_LIVE_TTL : 0,
                          .cause = cause};

    draft.audience.actor = notice->actor->id;
    return draft;
}

/* A job for nobody would cost as much as any other, and most authors have few followers. */
static bool find_reachable(task_t *task, const notice_t *notices, size_t count, ids_t *with_devices,
                           ids_t *followed)
{
    ids_t users = {0};
    ids_t authors = {0};

    for (const notice_t *notice = notices; notice < notices + count; notice++) {
        for (size_t i = 0; i < notice->audience.listed; i++) {
            ids_add(&task->arena, &users, notice->audience.entries[i].owner);
        }
        if (notice->audience.kind == AUDIENCE_FOLLOWERS) {
            ids_add(&task->arena, &authors, notice->audience.source);
        }
    }
    return db_select_ids(task, with_devices,
                         SQL("SELECT DISTINCT owner FROM devices WHERE owner IN (?) ORDER BY owner",
                             users)) &&
           db_select_ids(
               task, followed,
               SQL("SELECT id FROM users WHERE id IN (?) AND follower_count > 0 ORDER BY id",
                   authors));
}

static bool reaches_anyone(const audience_t *audience, ids_t with_devices, ids_t followed)
{
    bool any = audience->kind == AUDIENCE_GROUP || audience->also_group != 0 ||
               ids_contain(followed, audience->source);

    for (size_t i = 0; i < audience->listed; i++) {
        any |= ids_contain(with_devices, audience->entries[i].owner);
    }
    return any;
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
    lookup_t taken = {.arena = &task->arena};
    size_t drafted = 0;
    const ids_t causes = {.at = ARENA_NEW(&task->arena, uint64_t, count), .count = count};
    ids_t sent;
    ids_t with_devices;
    ids_t followed;

    for (size_t i = 0; i < count; i++) {
        causes.at[i] = notice_cause(notices[i].kind, notices[i].actor->id, notices[i].subject);
    }
    if (count == 0 || !subject_find_causes(task, causes, &sent) ||
        !find_reachable(task, notices, count, &with_devices, &followed)) {
        return count == 0;
    }

    for (size_t i = 0; i < count; i++) {
        /* An item can go live again. Its category's `host_interval` limits that. */
        const bool repeated = lookup_get(&taken, STR_OF(causes.at[i])) != NULL ||
                              (ids_contain(sent, causes.at[i]) && notices[i].kind != NOTICE_LIVE);

        if (!repeated && reaches_anyone(&notices[i].audience, with_devices, followed)) {
            lookup_put(&taken, STR_OF(causes.at[i]), drafts);
            drafts[drafted++] = draft_of(&task->arena, &notices[i], causes.at[i]);
        }
    }
    return submit_drafts(task, drafts, drafted);
}

bool notice_withdraw(task_t *task, ids_t causes)
{
    ids_t jobs = {0};
    bool ok = causes.count == 0 || subject_find_unfinished(task, causes, &jobs);

    for (size_t i = 0; ok && i < jobs.count; i++) {
        ok =
            job_control(task, jobs.at[i], CONTROL_CANCELLED) || task_excuse(task, PROBLEM_CONFLICT);
    }
    return ok;
}
