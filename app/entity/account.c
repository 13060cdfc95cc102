#include "entity/account.h"

#include "base/text.h"
#include "entity/password.h"
#include "entity/session.h"
#include "entity/settings.h"
#include "entity/visibility.h"
#include "entity/word_filter.h"
#include "store/id.h"

constexpr int BIO_MAX = 1000;
constexpr int TERMS_VERSION_MAX = 40;

#define HANDLE_INPUT                                                                       \
    FIELD(user_input_t, handle, TEXT), .min = 1, .max = HANDLE_MAX, .check = handle_check, \
        .column = "handle",                                                                \
        .doc = "ASCII letters, digits, `_`, `.` and `-`. Unique, whatever the case."

static const field_t sign_up_inputs[] = {
    {HANDLE_INPUT, .flags = FIELD_PROSE | FIELD_REQUIRED},
    {FIELD(user_input_t, password, TEXT), .flags = FIELD_REQUIRED | FIELD_SECRET | FIELD_PASSWORD,
     .min = PASSWORD_MIN, .max = PASSWORD_MAX},
    {},
};

static const field_t edit_inputs[] = {{HANDLE_INPUT, .flags = FIELD_PROSE}, {}};

static const field_t shared_inputs[] = {
    {FIELD(user_input_t, name, TEXT), .flags = FIELD_PROSE, .max = USER_NAME_MAX, .column = "name"},
    {FIELD(user_input_t, bio, TEXT), .flags = FIELD_PROSE, .max = BIO_MAX, .column = "bio"},
    {FIELD(user_input_t, avatar_url, TEXT), .flags = FIELD_NULLABLE, .max = URL_MAX,
     .check = url_check, .column = "avatar_url"},
    {FIELD(user_input_t, terms_version, TEXT), .min = 1, .max = TERMS_VERSION_MAX,
     .column = "terms_version", .doc = "The version of the terms that the user accepts."},
    {CUSTOM_INPUT(user_input_t)},
    {},
};

const shape_t sign_up_shape = {
    .name = "NewUser",
    .size = sizeof(user_input_t),
    .parts = {sign_up_inputs, shared_inputs},
};

const shape_t user_edit_shape = {
    .name = "UserChanges",
    .size = sizeof(user_input_t),
    .parts = {edit_inputs, shared_inputs},
};

typedef struct {
    uint64_t id;
    sql_t given;
    str_t password_hash;
    str_t token;
    bool hides;
    ids_t made;
} write_t;

static bool prepare(task_t *task, const shape_t *shape, const user_input_t *input, write_t *write)
{
    write->given = entity_assignments(task, shape, input);
    if (input->handle.given) {
        sql_add(&write->given,
                SQL(", handle_key = ?", text_fold(&task->arena, input->handle.text)));
    }
    return word_filter_check(task, shape, input);
}

/* The handle is the only unique value that a user chooses. */
static bool blame_handle(task_t *task)
{
    return task->problem.kind == PROBLEM_TAKEN
               ? FAIL_FIELD(task, PROBLEM_TAKEN, "handle", "that handle is taken")
               : false;
}

static bool create(task_t *task, void *arg)
{
    write_t *write = arg;

    db_queue(task, SQL("INSERT INTO users SET ?, id = ?, created_at = ?", &write->given, write->id,
                       clock_now()));
    db_queue(task, SQL("INSERT INTO passwords (user_id, hash) VALUES (?, ?)", write->id,
                       write->password_hash));
    user_outdate(task, write->id);
    ids_add(&task->arena, &write->made, write->id);
    return session_start(task, write->id, &write->token);
}

bool account_create(task_t *task, const viewer_t *viewer, const user_input_t *input,
                    signed_in_t *result)
{
    write_t write = {};

    if (!account_settings.sign_up && viewer->key == 0) {
        return FAIL(task, PROBLEM_FORBIDDEN, "sign-up is closed");
    }
    if (!prepare(task, &sign_up_shape, input, &write) ||
        !password_hash(task, input->password.text, &write.password_hash) ||
        !id_next(task, &write.id) || !txn_once(task, create, &write, &write.made)) {
        return blame_handle(task);
    }

    /* A repeat gets a session of its own, as long as its handle and password still sign in. */
    *result = (signed_in_t){write.made.at[0], write.token};
    return result->user == write.id ||
           sign_in(task, &(credentials_t){.handle = input->handle, .password = input->password},
                   STR(""), result);
}

static bool edit(task_t *task, void *arg)
{
    const write_t *write = arg;

    if (entity_lock(task, &user_entity, write->id) == nullptr) {
        return false;
    }
    entity_update(task, &user_entity, write->id, &write->given);
    entity_outdate(task, &profile_entity, write->id);
    if (write->hides) {
        cache_withdraw(task, IDS_ONE(write->id));
    }
    return true;
}

bool account_edit(task_t *task, const viewer_t *viewer, uint64_t id, const user_input_t *input)
{
    write_t write = {.id = id};

    return see_user(task, viewer, id) != nullptr && require_owner(task, viewer, id) &&
           prepare(task, &user_edit_shape, input, &write) &&
           (txn_run(task, edit, &write) || blame_handle(task));
}

bool account_set_banned(task_t *task, uint64_t id, bool banned)
{
    write_t write = {.id = id, .given = sql_new(&task->arena), .hides = banned};

    sql_add(&write.given, SQL("state = ?", banned ? USER_BANNED : USER_ACTIVE));
    return txn_run(task, edit, &write);
}

bool account_require_active(task_t *task, uint64_t id)
{
    const user_t *user = entity_get(task, &user_entity, id);

    if (user == nullptr) {
        return task->problem.kind == PROBLEM_NOT_FOUND
                   ? FAIL(task, PROBLEM_UNAUTHENTICATED, "the account no longer exists")
                   : false;
    }
    return user_require_unbanned(task, user);
}

bool account_require_terms(task_t *task, uint64_t id)
{
    const char *current = account_settings.terms_version;
    const profile_t *profile = current != nullptr ? entity_get(task, &profile_entity, id) : nullptr;

    return current == nullptr ||
           (profile != nullptr &&
            (str_is(profile->terms_version, current) ||
             FAIL_FIELD(task, PROBLEM_TERMS_REQUIRED, "terms_version",
                        "set the user's terms_version to %s first", current)));
}
