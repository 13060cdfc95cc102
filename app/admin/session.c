#include "admin/session.h"

#include <stdatomic.h>

#include "admin/settings.h"
#include "base/host.h"
#include "entity/token.h"
#include "store/id.h"
#include "store/txn.h"

#define TOKEN_PREFIX "bo_"

constexpr int MAX_SESSIONS = 20; /* of one operator */
constexpr int MEMORY_SLOTS = 4093;

/* A session that loses its slot to another takes it back with its next request. */
typedef struct {
    _Atomic uint64_t id;
    _Atomic usec_t expires_at;
} slot_t;

static slot_t *memory;

bool console_session_open(task_t *task)
{
    memory = host_share(task, "console", MEMORY_SLOTS * sizeof(slot_t), nullptr);
    return memory != nullptr;
}

static void remember(uint64_t id, usec_t expires_at)
{
    slot_t *slot = &memory[id % MEMORY_SLOTS];

    slot->id = 0;
    slot->expires_at = expires_at;
    slot->id = id;
}

static void forget(uint64_t id)
{
    atomic_compare_exchange_strong(&memory[id % MEMORY_SLOTS].id, &id, 0);
}

/* The seal proves that the token is the one that was made for its id. */
bool console_session_is_remembered(task_t *task, str_t text)
{
    token_t token;

    if (!token_read(task, TOKEN_PREFIX, text, &token)) {
        return false;
    }

    const slot_t *slot = &memory[token.id % MEMORY_SLOTS];

    return slot->id == token.id && slot->expires_at > clock_now();
}

static bool delete_sessions(task_t *task, ids_t ids)
{
    for (size_t i = 0; i < ids.count; i++) {
        forget(ids.at[i]);
    }
    return db_exec(task, nullptr, SQL("DELETE FROM operator_sessions WHERE id IN (?)", ids));
}

bool console_session_end(task_t *task, str_t text)
{
    token_t token;

    return !token_read(task, TOKEN_PREFIX, text, &token) ||
           delete_sessions(task, IDS_ONE(token.id));
}

bool console_session_end_all(task_t *task, uint64_t operator_id, uint64_t spared)
{
    ids_t ids;

    return db_select_ids(task, &ids,
                         SQL("SELECT id FROM operator_sessions WHERE operator_id = ? AND id <> ?",
                             operator_id, spared)) &&
           delete_sessions(task, ids);
}

typedef struct {
    uint64_t operator_id;
    str_t checked_hash;
    token_t token;
    usec_t expires_at;
} start_t;

/* Hashing happens outside the transaction, so the password is looked at again under the lock. */
static bool insert_session(task_t *task, void *arg)
{
    const start_t *start = arg;
    uint64_t unchanged = 0;
    ids_t surplus;

    if (!db_select_number(task, &unchanged,
                          SQL("SELECT 1 FROM operators WHERE id = ? AND hash = ? FOR UPDATE",
                              start->operator_id, start->checked_hash)) ||
        /* sql-lint: allow offset, because it skips only the few that stay. */
        !db_select_ids(task, &surplus,
                       SQL("SELECT id FROM operator_sessions WHERE operator_id = ? "
                           "ORDER BY expires_at DESC LIMIT ?, ?",
                           start->operator_id, MAX_SESSIONS - 1, MAX_SESSIONS))) {
        return false;
    }
    if (unchanged == 0) {
        return FAIL(task, PROBLEM_WRONG_PASSWORD, "the password has just been changed");
    }

    db_queue(task, SQL("UPDATE operators SET signed_in_at = ? WHERE id = ?", clock_now(),
                       start->operator_id));
    db_queue(task, SQL("INSERT INTO operator_sessions (id, operator_id, token_hash, expires_at) "
                       "VALUES (?, ?, ?, ?)",
                       start->token.id, start->operator_id, STR_OF(start->token.hash),
                       start->expires_at));
    return delete_sessions(task, surplus);
}

bool console_session_start(task_t *task, uint64_t operator_id, str_t checked_hash,
                           console_session_t *session)
{
    uint64_t id = 0;

    if (!id_next(task, &id)) {
        return false;
    }

    start_t start = {operator_id, checked_hash, token_make(task, TOKEN_PREFIX, id),
                     clock_now() + admin_settings.session_lifetime};

    if (!txn_run(task, insert_session, &start)) {
        return false;
    }
    remember(id, start.expires_at);
    *session = (console_session_t){id, operator_id, start.token.text};
    return true;
}

bool console_session_verify(task_t *task, str_t text, console_session_t *session)
{
    token_t token;
    rows_t rows;

    if (!token_read(task, TOKEN_PREFIX, text, &token)) {
        return FAIL(task, PROBLEM_UNAUTHENTICATED, "sign in first");
    }
    if (!db_select(task, &rows,
                   SQL("SELECT operator_id, token_hash, expires_at FROM operator_sessions "
                       "WHERE id = ? AND expires_at > ?",
                       token.id, clock_now()))) {
        return false;
    }
    if (rows.count == 0 || !token_has_hash(&token, rows.cells[1])) {
        forget(token.id);
        return FAIL(task, PROBLEM_UNAUTHENTICATED, "the session has ended");
    }

    remember(token.id, cell_i64(rows.cells[2]));
    *session = (console_session_t){token.id, cell_u64(rows.cells[0]), text};
    return true;
}
