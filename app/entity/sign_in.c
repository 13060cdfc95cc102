#include "entity/sign_in.h"

#include "base/rate.h"
#include "base/text.h"
#include "entity/password.h"
#include "entity/session.h"
#include "entity/settings.h"
#include "entity/token.h"
#include "entity/user.h"

#define RESET_PREFIX "br_"
constexpr usec_t THROTTLE_PERIOD = 15 * MINUTE;

#define SECRET_INPUT(member, more)                                                       \
    FIELD(credentials_t, member, TEXT), .flags = FIELD_REQUIRED | FIELD_SECRET | (more), \
        .max = PASSWORD_MAX

static const field_t sign_in_inputs[] = {
    {FIELD(credentials_t, handle, TEXT), .flags = FIELD_REQUIRED, .max = PASSWORD_MAX},
    {SECRET_INPUT(password, FIELD_PASSWORD)},
    {},
};

static const field_t new_password_inputs[] = {
    {SECRET_INPUT(password, FIELD_PASSWORD), .min = PASSWORD_MIN, .doc = "The new password."},
    {},
};

static const field_t change_inputs[] = {{SECRET_INPUT(current_password, FIELD_PASSWORD)}, {}};
static const field_t reset_inputs[] = {{SECRET_INPUT(code, 0)}, {}};

const shape_t sign_in_shape = {.size = sizeof(credentials_t), .parts = {sign_in_inputs}};
const shape_t password_change_shape = {.size = sizeof(credentials_t),
                                       .parts = {change_inputs, new_password_inputs}};
const shape_t password_reset_shape = {.size = sizeof(credentials_t),
                                      .parts = {reset_inputs, new_password_inputs}};

/* One change to a user's password or sessions. */
typedef struct {
    uint64_t user;
    str_t checked_hash;  /* the stored hash that a password was found to match, if one was */
    const token_t *code; /* or the reset code that was given */
    str_t new_hash;      /* to store, if any */
    uint64_t session;    /* the caller's own */
    str_t token;
} change_t;

static bool refuse(task_t *task)
{
    return FAIL(task, PROBLEM_WRONG_PASSWORD, "the handle or the password is wrong");
}

/* Leaves `checked_hash` empty if the password is wrong. User 0 has none that is right. */
static bool check_password(task_t *task, str_t password, change_t *change)
{
    bool right = false;
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT hash FROM passwords WHERE user_id = ?", change->user)) ||
        !password_verify(task, password, rows.count > 0 ? rows.cells[0] : STR(""), &right)) {
        return false;
    }
    change->checked_hash = right && rows.count > 0 ? rows.cells[0] : STR("");
    return true;
}

/* Hashing happens outside the transaction, so the proof is looked at again under the lock. */
static bool confirm_and_store(task_t *task, const change_t *change)
{
    const user_t *user = entity_lock(task, &user_entity, change->user);
    uint64_t proven = 0;

    if (user == nullptr) {
        return task->problem.kind == PROBLEM_NOT_FOUND ? refuse(task) : false;
    }
    if (!db_select_number(task, &proven,
                          change->code != nullptr
                              ? SQL("SELECT 1 FROM passwords WHERE user_id = ? AND reset_hash = ? "
                                    "AND reset_expires_at > ?",
                                    change->user, STR_OF(change->code->hash), clock_now())
                              : SQL("SELECT 1 FROM passwords WHERE user_id = ? AND hash = ?",
                                    change->user, change->checked_hash))) {
        return false;
    }
    if (proven == 0) {
        return change->code != nullptr ? FAIL_FIELD(task, PROBLEM_WRONG_PASSWORD, "code",
                                                    "the code is used up or has expired")
                                       : refuse(task);
    }

    if (change->new_hash.len > 0) {
        db_queue(task, SQL("UPDATE passwords SET hash = ?, reset_hash = NULL WHERE user_id = ?",
                           change->new_hash, change->user));
    }
    return user_require_unbanned(task, user);
}

static bool start_session(task_t *task, void *arg)
{
    change_t *change = arg;

    return confirm_and_store(task, change) && session_start(task, change->user, &change->token);
}

static bool sign_in_as(task_t *task, str_t password, signed_in_t *result)
{
    change_t change = {.user = result->user};

    if (!check_password(task, password, &change)) {
        return false;
    }
    if (change.checked_hash.len == 0) {
        return refuse(task);
    }

    const bool ok = (!password_is_outdated(change.checked_hash) ||
                     password_hash(task, password, &change.new_hash)) &&
                    txn_run(task, start_session, &change);

    result->token = change.token;
    return ok;
}

/* The tight limit is for one address, so that a stranger cannot easily lock the owner out. */
static rate_t throttle(bool by_address)
{
    return (rate_t){by_address ? "wrong passwords" : "wrong passwords for this account",
                    account_settings.sign_in_attempts * (by_address ? 1 : 10), THROTTLE_PERIOD};
}

/* Each attempt is charged first, so that parallel guesses cannot slip past the limit. */
bool sign_in(task_t *task, const credentials_t *input, str_t address, signed_in_t *result)
{
    const str_t handle = text_fold(&task->arena, str_trim(input->handle.text));
    const str_t pair = str_printf(&task->arena, "%.*s %.*s", STR_ARG(address), STR_ARG(handle));
    const rate_t tight = throttle(true);
    const rate_t loose = throttle(false);

    if (!rate_take(task, &tight, pair) || !rate_take(task, &loose, handle)) {
        return false;
    }

    const bool ok = db_select_number(task, &result->user,
                                     SQL("SELECT id FROM users WHERE handle_key = ?", handle)) &&
                    sign_in_as(task, input->password.text, result);

    if (ok || task->problem.kind != PROBLEM_WRONG_PASSWORD) {
        rate_give_back(&tight, pair);
        rate_give_back(&loose, handle);
    }
    return ok;
}

static bool change_password(task_t *task, void *arg)
{
    const change_t *change = arg;

    return confirm_and_store(task, change) && session_end_all(task, change->user, change->session);
}

/* A receipt holds no password, so only the stored one can tell a repeat from another change. */
static bool check_is_stored(task_t *task, const change_t *change, str_t password)
{
    change_t stored = {.user = change->user};
    uint64_t ours = 0;

    return db_select_number(task, &ours,
                            SQL("SELECT 1 FROM passwords WHERE user_id = ? AND hash = ?",
                                change->user, change->new_hash)) &&
           (ours != 0 || (check_password(task, password, &stored) &&
                          (stored.checked_hash.len > 0 ||
                           FAIL_FIELD(task, PROBLEM_KEY_REUSED, "Idempotency-Key",
                                      "this key was used for a different request"))));
}

/* A wrong password fails inside the transaction, so a repeat finds the first call's receipt. */
bool sign_in_change_password(task_t *task, const viewer_t *viewer, const credentials_t *input)
{
    const rate_t tight = throttle(true);
    change_t change = {.user = viewer->user, .session = viewer->session};

    if (!rate_take(task, &tight, STR_OF(viewer->user))) {
        return false;
    }

    const bool changed = check_password(task, input->current_password.text, &change) &&
                         password_hash(task, input->password.text, &change.new_hash) &&
                         txn_once(task, change_password, &change, &(ids_t){});

    if (!changed && task->problem.kind == PROBLEM_WRONG_PASSWORD) {
        return FAIL_FIELD(task, PROBLEM_WRONG_PASSWORD, "current_password",
                          "the current password is wrong");
    }

    /* A refusal here says that the password is another, so it counts as a guess. */
    const bool ok = changed && check_is_stored(task, &change, input->password.text);

    if (ok || task->problem.kind != PROBLEM_KEY_REUSED) {
        rate_give_back(&tight, STR_OF(viewer->user));
    }
    return ok;
}

static bool store_code(task_t *task, void *arg)
{
    const token_t *code = arg;
    const user_t *user = entity_lock(task, &user_entity, code->id);
    const usec_t expires_at = clock_now() + account_settings.reset_lifetime;

    db_queue(task,
             SQL("INSERT INTO passwords (user_id, reset_hash, reset_expires_at) VALUES (?, ?, ?) "
                 "ON DUPLICATE KEY UPDATE reset_hash = ?, reset_expires_at = ?",
                 code->id, STR_OF(code->hash), expires_at, STR_OF(code->hash), expires_at));
    return user != nullptr &&
           (user->handle.len > 0 ||
            FAIL(task, PROBLEM_CONFLICT, "the user has no handle to sign in with"));
}

bool sign_in_issue_code(task_t *task, uint64_t user, str_t *code, usec_t *expires_at)
{
    token_t token = token_make(task, RESET_PREFIX, user);

    *code = token.text;
    *expires_at = clock_now() + account_settings.reset_lifetime;
    return txn_run(task, store_code, &token);
}

bool sign_in_reset(task_t *task, const credentials_t *input, signed_in_t *result)
{
    token_t code;
    change_t change = {.code = &code};

    if (!token_read(task, RESET_PREFIX, str_trim(input->code.text), &code)) {
        return FAIL_FIELD(task, PROBLEM_WRONG_PASSWORD, "code", "the code is not valid");
    }

    change.user = result->user = code.id;
    return password_hash(task, input->password.text, &change.new_hash) &&
           txn_once(task, change_password, &change, &(ids_t){}) &&
           sign_in_as(task, input->password.text, result);
}
