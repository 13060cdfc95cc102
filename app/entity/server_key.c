#include "entity/server_key.h"

#include "entity/entity.h"
#include "entity/token.h"
#include "store/id.h"

const char *const scope_names[] = {"read",     "write",   "devices", "push",
                                   "moderate", "metrics", nullptr};

typedef struct {
    entity_head_t head;
    str_t token_hash;
    int64_t scopes;
    usec_t revoked_at;
} server_key_t;

static const field_t fields[] = {
    {FIELD(server_key_t, token_hash, TEXT), .flags = FIELD_HIDDEN},
    {FIELD(server_key_t, scopes, INT), .flags = FIELD_HIDDEN},
    {FIELD(server_key_t, revoked_at, TIME), .flags = FIELD_HIDDEN},
    {},
};

static const entity_t key_entity = {
    .table = "server_keys",
    .fields = fields,
    .size = sizeof(server_key_t),
    .cache = {ENTITY_CACHE(key_entity, "server key")},
};

/* Nobody can have asked for the key before it exists, so no cached absence needs outdating. */
bool server_key_create(task_t *task, str_t name, uint32_t scopes, str_t *token)
{
    static const field_t name_field = {FIELD_NAMED("name", TEXT), .min = 1, .max = 100};
    const char *form = field_read(&task->arena, &name_field, name, &(value_t){});
    uint64_t id = 0;

    if (form != nullptr) {
        return FAIL_FIELD(task, PROBLEM_INVALID_FIELD, "name", "the name must be %s", form);
    }
    if (!id_next(task, &id)) {
        return false;
    }

    const token_t made = token_make(task, SERVER_KEY_PREFIX, id);

    *token = made.text;
    return db_exec(task, nullptr,
                   SQL("INSERT INTO server_keys (id, name, token_hash, scopes, created_at) "
                       "VALUES (?, ?, ?, ?, ?)",
                       id, name, STR_OF(made.hash), scopes, clock_now()));
}

bool server_key_list(task_t *task, server_key_info_t **keys, size_t *count)
{
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT id, name, scopes, created_at, revoked_at FROM server_keys ORDER BY "
                       "created_at"))) {
        return false;
    }

    *keys = ARENA_NEW(&task->arena, server_key_info_t, rows.count);
    *count = rows.count;
    for (size_t i = 0; i < rows.count; i++) {
        const str_t *cells = rows_at(&rows, i);

        (*keys)[i] = (server_key_info_t){cell_u64(cells[0]), cells[1], (uint32_t)cell_u64(cells[2]),
                                         cell_i64(cells[3]), cell_i64(cells[4])};
    }
    return true;
}

static bool mark_revoked(task_t *task, void *arg)
{
    const uint64_t id = *(const uint64_t *)arg;

    db_queue(task, SQL("UPDATE server_keys SET revoked_at = ? WHERE id = ? AND revoked_at = 0",
                       clock_now(), id));
    entity_outdate(task, &key_entity, id);
    cache_withdraw(task, IDS_ONE(id));
    return entity_lock(task, &key_entity, id) != nullptr;
}

bool server_key_revoke(task_t *task, uint64_t id)
{
    return txn_run(task, mark_revoked, &id);
}

bool server_key_read_monitors(task_t *task)
{
    ids_t ids;

    return db_select_ids(task, &ids,
                         SQL("SELECT id FROM server_keys WHERE revoked_at = 0 AND scopes & ?",
                             SCOPE_METRICS)) &&
           entity_get_all(task, &key_entity, ids) != nullptr;
}

static bool refuse(task_t *task)
{
    return FAIL(task, PROBLEM_UNAUTHENTICATED, "the server key is not valid");
}

bool server_key_is_genuine(task_t *task, str_t token)
{
    return token_read(task, SERVER_KEY_PREFIX, token, &(token_t){}) || refuse(task);
}

bool server_key_require_unrevoked(task_t *task, uint64_t id)
{
    const void **found = entity_get_all(task, &key_entity, IDS_ONE(id));
    const server_key_t *key = found != nullptr ? found[0] : nullptr;

    return found != nullptr && (key == nullptr || key->revoked_at == 0 || refuse(task));
}

bool server_key_verify(task_t *task, str_t text, viewer_t *viewer)
{
    token_t token;
    const bool sealed = token_read(task, SERVER_KEY_PREFIX, text, &token);
    const server_key_t *key = sealed ? entity_get(task, &key_entity, token.id) : nullptr;

    if (sealed && key == nullptr && task->problem.kind != PROBLEM_NOT_FOUND) {
        return false;
    }
    if (key == nullptr || !token_has_hash(&token, key->token_hash) || key->revoked_at != 0) {
        return refuse(task);
    }
    *viewer = (viewer_t){.key = token.id, .scopes = (uint32_t)key->scopes};
    return true;
}
