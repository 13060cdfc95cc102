#include "entity/alias.h"

#include "entity/user.h"
#include "entity/user_ref.h"
#include "store/db.h"

/* 0 if the name is no alias. */
static uint64_t id_in(str_t name)
{
    uint64_t id = 0;

    return str_take_prefix(&name, ALIAS_PREFIX) && str_to_u64(str_cut(&name, ':'), &id) ? id : 0;
}

static bool find(task_t *task, const char *table, const char *condition, const str_t *names,
                 size_t count, uint64_t *ids)
{
    ids_t claimed = {};
    ids_t found = {};
    rows_t rows = {};

    for (size_t i = 0; i < count; i++) {
        if (id_in(names[i]) != 0) {
            ids_add(&task->arena, &claimed, id_in(names[i]));
        }
    }
    if (claimed.count > 0 && !db_select(task, &rows,
                                        SQL("SELECT id, " EXTERNAL_ID_OR_ALIAS(
                                                "t") " FROM ? t WHERE id IN (?) AND ? ORDER BY id",
                                            sql_raw(table), claimed, sql_raw(condition)))) {
        return false;
    }

    for (size_t i = 0; i < rows.count; i++) {
        ids_add(&task->arena, &found, cell_u64(rows_at(&rows, i)[0]));
    }
    for (size_t i = 0; i < count; i++) {
        const ptrdiff_t row = ids_find(found, id_in(names[i]));

        if (row >= 0 && str_equal(rows_at(&rows, (size_t)row)[1], names[i])) {
            ids[i] = id_in(names[i]);
        }
    }
    return true;
}

bool alias_find_users(task_t *task, const str_t *names, size_t count, uint64_t *ids)
{
    return find(task, "users", USER_EXISTS, names, count, ids);
}

bool alias_find_items(task_t *task, const str_t *names, size_t count, uint64_t *ids)
{
    return find(task, "items", "TRUE", names, count, ids);
}

bool alias_ensure_users(task_t *task, const str_t *names, size_t count, uint64_t *ids)
{
    str_t *external = ARENA_NEW(&task->arena, str_t, count);
    uint64_t *ensured = ARENA_NEW(&task->arena, uint64_t, count);
    size_t left = 0;

    memset(ids, 0, count * sizeof(*ids));
    if (!alias_find_users(task, names, count, ids)) {
        return false;
    }

    for (size_t i = 0; i < count; i++) {
        if (ids[i] == 0) {
            external[left++] = names[i];
        }
    }
    if (left > 0 && !user_ensure_external(task, external, left, ensured)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        ids[i] = ids[i] != 0 ? ids[i] : *ensured++;
    }
    return true;
}
