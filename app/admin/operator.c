#include "admin/operator.h"

#include <ctype.h>

#include "admin/session.h"
#include "base/field.h"
#include "base/text.h"
#include "entity/password.h"
#include "store/id.h"
#include "store/txn.h"

constexpr int MAX_OPERATORS = 1000;

const char *const operator_role_names[] = {"viewer", "operator", "admin", nullptr};

static bool select_operators(task_t *task, query_t which, operator_t **operators, size_t *count)
{
    sql_t tail = sql_new(&task->arena);
    rows_t rows;

    sql_add(&tail, which);
    if (!db_select(
            task, &rows,
            SQL("SELECT id, name, role, hash, created_at, signed_in_at FROM operators ?", &tail))) {
        return false;
    }

    *operators = ARENA_NEW(&task->arena, operator_t, rows.count);
    *count = rows.count;
    for (size_t i = 0; i < rows.count; i++) {
        const str_t *cells = rows_at(&rows, i);

        (*operators)[i] = (operator_t){.id = cell_u64(cells[0]),
                                       .name = cells[1],
                                       .role = (operator_role_t)cell_u64(cells[2]),
                                       .hash = cells[3],
                                       .created_at = cell_i64(cells[4]),
                                       .signed_in_at = cell_i64(cells[5])};
    }
    return true;
}

static bool select_one(task_t *task, query_t which, operator_t *found)
{
    operator_t *operators = nullptr;
    size_t count = 0;

    if (!select_operators(task, which, &operators, &count)) {
        return false;
    }
    if (count == 0) {
        return FAIL(task, PROBLEM_NOT_FOUND, "there is no such operator");
    }
    *found = operators[0];
    return true;
}

/* Folding can make a name many times longer, so the key is a hash. */
static digest_t name_key(task_t *task, str_t name)
{
    return crypto_sha256(text_fold(&task->arena, str_trim(name)));
}

bool operator_find(task_t *task, str_t name, operator_t *found)
{
    const digest_t key = name_key(task, name);

    return select_one(task, SQL("WHERE name_key = ?", STR_OF(key)), found);
}

bool operator_get(task_t *task, uint64_t id, operator_t *found)
{
    return select_one(task, SQL("WHERE id = ?", id), found);
}

bool operator_list(task_t *task, operator_t **operators, size_t *count)
{
    return select_operators(task, SQL("ORDER BY created_at"), operators, count);
}

str_t operator_make_password(task_t *task)
{
    return crypto_token(&task->arena, "");
}

/* A name goes into paths, where `.` and `..` would be lost, and onto terminals. */
static const char *check_name(str_t name)
{
    for (size_t i = 0; i < name.len; i++) {
        const uint8_t byte = (uint8_t)name.ptr[i];

        if (isascii(byte) && !isalnum(byte) && (i == 0 || strchr(" .-_@'", byte) == nullptr)) {
            return "letters and digits, with any of . - _ @ ' and spaces after the first";
        }
    }
    return nullptr;
}

bool operator_create(task_t *task, str_t name, operator_role_t role, str_t password)
{
    static const field_t name_field = {FIELD_NAMED("name", TEXT), .min = 1,
                                       .max = OPERATOR_NAME_MAX, .check = check_name};
    const char *form = field_read(&task->arena, &name_field, str_trim(name), &(value_t){});
    const digest_t key = name_key(task, name);
    uint64_t count = 0;
    uint64_t id = 0;
    str_t hash;

    if (form != nullptr) {
        return FAIL_FIELD(task, PROBLEM_INVALID_FIELD, "name", "the name must be %s", form);
    }
    if (!db_select_number(task, &count, SQL("SELECT COUNT(*) FROM operators"))) {
        return false;
    }
    if (count >= MAX_OPERATORS) {
        return FAIL(task, PROBLEM_LIMIT_REACHED, "there can be %d operators", MAX_OPERATORS);
    }
    if (password_hash(task, password, &hash) && id_next(task, &id) &&
        db_exec(task, nullptr,
                SQL("INSERT INTO operators (id, name, name_key, role, hash, created_at) "
                    "VALUES (?, ?, ?, ?, ?, ?)",
                    id, str_trim(name), STR_OF(key), role, hash, clock_now()))) {
        return true;
    }
    return task->problem.kind == PROBLEM_TAKEN &&
           FAIL_FIELD(task, PROBLEM_TAKEN, "name", "another operator has this name");
}

typedef struct {
    uint64_t id;
    operator_role_t role;
    str_t hash;
    uint64_t spared;
} change_t;

static bool store_password(task_t *task, void *arg)
{
    const change_t *change = arg;

    db_queue(task, SQL("UPDATE operators SET hash = ? WHERE id = ?", change->hash, change->id));
    return console_session_end_all(task, change->id, change->spared);
}

bool operator_set_password(task_t *task, uint64_t id, str_t password, uint64_t spared)
{
    change_t change = {.id = id, .spared = spared};

    return password_hash(task, password, &change.hash) && txn_run(task, store_password, &change);
}

/* The admins stay locked, so two of them cannot each step down trusting in the other. */
static bool require_other_admin(task_t *task, uint64_t id)
{
    ids_t admins;

    if (!db_select_ids(
            task, &admins,
            SQL("SELECT id FROM operators WHERE role = ? ORDER BY id FOR UPDATE", ROLE_ADMIN))) {
        return false;
    }
    return admins.count != 1 || admins.at[0] != id ||
           FAIL(task, PROBLEM_CONFLICT, "this is the only admin: make another one first");
}

static bool store_role(task_t *task, void *arg)
{
    const change_t *change = arg;

    return (change->role == ROLE_ADMIN || require_other_admin(task, change->id)) &&
           db_exec(task, nullptr,
                   SQL("UPDATE operators SET role = ? WHERE id = ?", change->role, change->id));
}

bool operator_set_role(task_t *task, uint64_t id, operator_role_t role)
{
    return txn_run(task, store_role, &(change_t){.id = id, .role = role});
}

static bool delete_operator(task_t *task, void *arg)
{
    const change_t *change = arg;

    return require_other_admin(task, change->id) &&
           db_exec(task, nullptr, SQL("DELETE FROM operators WHERE id = ?", change->id)) &&
           console_session_end_all(task, change->id, 0);
}

bool operator_remove(task_t *task, uint64_t id)
{
    return txn_run(task, delete_operator, &(change_t){.id = id});
}
