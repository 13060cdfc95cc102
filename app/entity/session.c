#include "entity/session.h"

#include "entity/entity.h"
#include "entity/events.h"
#include "entity/settings.h"
#include "entity/token.h"
#include "entity/user.h"
#include "store/id.h"

constexpr int MAX_SESSIONS = 100;

typedef struct {
    entity_head_t head;
    uint64_t user_id;
    str_t token_hash;
    usec_t created_at;
} session_t;

static const field_t fields[] = {
    {FIELD(session_t, user_id, ID), .flags = FIELD_HIDDEN},
    {FIELD(session_t, token_hash, TEXT), .flags = FIELD_HIDDEN},
    {FIELD(session_t, created_at, TIME), .flags = FIELD_HIDDEN},
    {},
};

static const entity_t session_entity = {
    .table = "sessions",
    .fields = fields,
    .size = sizeof(session_t),
    .cache = {ENTITY_CACHE(session_entity, "session")},
};

typedef struct {
    uint64_t user;
    sql_t which; /* ends the SELECT of the user's sessions */
} ending_t;

static bool end_sessions(task_t *task, void *arg)
{
    const ending_t *ending = arg;
    ids_t ids;

    entity_queue_lock(task, &user_entity, IDS_ONE(ending->user));
    if (!db_select_ids(
            task, &ids,
            SQL("SELECT id FROM sessions WHERE user_id = ? ?", ending->user, &ending->which))) {
        return false;
    }

    for (size_t i = 0; i < ids.count; i++) {
        db_queue(task, SQL("DELETE FROM sessions WHERE id = ?", ids.at[i]));
        entity_outdate(task, &session_entity, ids.at[i]);
        event_record(
            task,
            (event_t){.type = EVENT_SESSION_ENDED, .actor = ending->user, .subject = ids.at[i]});
    }
    return true;
}

static bool end_where(task_t *task, uint64_t user, query_t which)
{
    ending_t ending = {user, sql_new(&task->arena)};

    sql_add(&ending.which, which);
    return txn_run(task, end_sessions, &ending);
}

bool session_end(task_t *task, uint64_t user, uint64_t session)
{
    return end_where(task, user, SQL("AND id = ?", session));
}

bool session_end_all(task_t *task, uint64_t user, uint64_t spared)
{
    return end_where(task, user, SQL("AND id <> ?", spared));
}

bool session_start(task_t *task, uint64_t user, str_t *token)
{
    uint64_t id = 0;

    /* sql-lint: allow offset, because it skips only the few that stay. */
    if (!id_next(task, &id) ||
        !end_where(task, user,
                   SQL("ORDER BY created_at DESC LIMIT ?, ?", MAX_SESSIONS - 1, MAX_SESSIONS))) {
        return false;
    }

    const token_t made = token_make(task, SESSION_PREFIX, id);

    db_queue(task,
             SQL("INSERT INTO sessions (id, user_id, token_hash, created_at) VALUES (?, ?, ?, ?)",
                 id, user, STR_OF(made.hash), clock_now()));
    *token = made.text;
    return true;
}

bool session_verify(task_t *task, str_t text, viewer_t *viewer)
{
    token_t token;

    if (!token_read(task, SESSION_PREFIX, text, &token)) {
        return FAIL(task, PROBLEM_UNAUTHENTICATED, "the session token is not valid");
    }

    const session_t *session = entity_get(task, &session_entity, token.id);

    if (session == nullptr && task->problem.kind != PROBLEM_NOT_FOUND) {
        return false;
    }
    if (session == nullptr || !token_has_hash(&token, session->token_hash) ||
        clock_now() > session->created_at + account_settings.session_lifetime) {
        return FAIL(task, PROBLEM_UNAUTHENTICATED, "the session has ended");
    }
    *viewer = (viewer_t){.user = session->user_id, .session = token.id};
    return true;
}
