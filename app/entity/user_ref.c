#include "entity/user_ref.h"

#include <stdlib.h>

#include "base/text.h"
#include "entity/settings.h"
#include "entity/user.h"
#include "store/id.h"

constexpr int LOOKUP_BATCH = 2000;

const char *external_id_check(str_t external_id)
{
    const bool ok = external_id.len > 0 && external_id.len <= EXTERNAL_ID_MAX &&
                    text_length(external_id) >= 0 && !str_contains(external_id, STR("\0"));

    return ok ? nullptr : "UTF-8 text of 1 to 255 bytes";
}

const char *user_ref_check(str_t ref)
{
    const bool ok = str_take_prefix(&ref, EXTERNAL_PREFIX)
                        ? external_id_check(ref) == nullptr
                        : str_is(ref, "me") || str_to_u64(ref, &(uint64_t){});

    return ok ? nullptr : "a user's id, or ext: and an external id of 1 to 255 bytes";
}

/* An external id that is looked for, and where its user's id goes. */
typedef struct {
    str_t external_id;
    uint64_t *id;
} wanted_t;

typedef struct {
    wanted_t *at; /* sorted by find_users() */
    size_t count;
} wanted_list_t;

static int compare_wanted(const void *left, const void *right)
{
    return str_compare(((const wanted_t *)left)->external_id,
                       ((const wanted_t *)right)->external_id);
}

static bool repeats_last(const wanted_list_t *list, size_t index)
{
    return index > 0 && compare_wanted(&list->at[index], &list->at[index - 1]) == 0;
}

static void note_user(void *arg, const str_t *cells, size_t)
{
    const wanted_list_t *list = arg;
    const wanted_t *found = bsearch(&(wanted_t){.external_id = cells[1]}, list->at, list->count,
                                    sizeof(wanted_t), compare_wanted);
    size_t index = (size_t)(found - list->at);

    while (repeats_last(list, index)) {
        index--;
    }
    do {
        *list->at[index++].id = cell_u64(cells[0]);
    } while (index < list->count && repeats_last(list, index));
}

/* Looks up those that have no id yet. */
static bool find_users(task_t *task, wanted_list_t list)
{
    sql_t names = sql_new(&task->arena);

    qsort(list.at, list.count, sizeof(wanted_t), compare_wanted);
    for (size_t i = 0; i < list.count; i++) {
        if (*list.at[i].id == 0 && !repeats_last(&list, i)) {
            sql_join(&names, ",", SQL("?", list.at[i].external_id));
        }
    }
    return sql_is_empty(&names) || db_scan(task, note_user, &list,
                                           SQL("SELECT id, external_id FROM users FORCE INDEX "
                                               "(by_external_id) WHERE external_id IN (?)",
                                               &names));
}

static wanted_list_t want_all(task_t *task, const str_t *external_ids, size_t count, uint64_t *ids)
{
    const wanted_list_t list = {ARENA_NEW(&task->arena, wanted_t, count), count};

    for (size_t i = 0; i < count; i++) {
        ids[i] = 0;
        list.at[i] = (wanted_t){external_ids[i], &ids[i]};
    }
    return list;
}

static bool load_ids(task_t *task, const cache_kind_t *, const cache_key_t *keys, size_t count,
                     str_t *values)
{
    const wanted_list_t list = {ARENA_NEW(&task->arena, wanted_t, count), count};
    uint64_t *ids = ARENA_NEW(&task->arena, uint64_t, count);

    for (size_t i = 0; i < count; i++) {
        list.at[i] = (wanted_t){keys[i].name, &ids[i]};
    }

    const bool ok = find_users(task, list);

    for (size_t i = 0; i < count; i++) {
        values[i] = ids[i] != 0 ? STR_OF(ids[i]) : STR("");
    }
    return ok;
}

static const cache_kind_t external_kind = {
    .name = "external id", .version = 1, .loads_for_many = true, .load = load_ids};

void user_ref_outdate(task_t *task, str_t external_id)
{
    if (external_id.len > 0) {
        cache_outdate_key(task, &external_kind, cache_key_named(external_id));
    }
}

static bool is_missing(const wanted_list_t *list, size_t index)
{
    return *list->at[index].id == 0 && !repeats_last(list, index);
}

static void give_ids(const wanted_list_t *list, uint64_t first)
{
    for (size_t i = 0; i < list->count; i++) {
        if (*list->at[i].id == 0) {
            *list->at[i].id = is_missing(list, i) ? first++ : *list->at[i - 1].id;
        }
    }
}

/* Where another transaction made one of the same users, a second look-up learns whose row won. */
static bool insert_missing(task_t *task, const wanted_list_t *list)
{
    sql_t rows = sql_new(&task->arena);
    const usec_t now = clock_now();
    size_t missing = 0;
    uint64_t first = 0;
    uint64_t inserted = 0;

    for (size_t i = 0; i < list->count; i++) {
        missing += is_missing(list, i);
    }
    if (missing == 0 || !id_reserve(task, missing, &first)) {
        return missing == 0;
    }

    for (uint64_t i = 0, id = first; i < list->count; i++) {
        if (is_missing(list, i)) {
            sql_join(&rows, ",", SQL("(?,?,?)", id, list->at[i].external_id, now));
            user_ref_outdate(task, list->at[i].external_id);
            user_outdate(task, id++);
        }
    }
    if (!db_exec(task, &inserted,
                 SQL("INSERT INTO users (id, external_id, created_at) VALUES ? "
                     "ON DUPLICATE KEY UPDATE id = id",
                     &rows))) {
        return false;
    }
    if (inserted != missing) {
        return find_users(task, *list);
    }
    give_ids(list, first);
    return true;
}

static bool ensure(task_t *task, void *arg)
{
    const wanted_list_t *list = arg;

    for (size_t i = 0; i < list->count; i++) {
        *list->at[i].id = 0;
    }
    return find_users(task, *list) && insert_missing(task, list);
}

bool user_ensure_external(task_t *task, const str_t *external_ids, size_t count, uint64_t *ids)
{
    wanted_list_t list = want_all(task, external_ids, count, ids);

    return txn_run(task, ensure, &list);
}

bool user_by_external_id(task_t *task, str_t external_id, bool create, uint64_t *id)
{
    const cache_key_t key = cache_key_named(external_id);
    str_t value;

    if (!cache_get(task, &external_kind, &key, 1, &value)) {
        return false;
    }
    *id = value.len > 0 ? ids_from_bytes(value).at[0] : 0;
    return *id != 0 || !create || user_ensure_external(task, &external_id, 1, id);
}

static bool may_look_up(const viewer_t *viewer, uint64_t user)
{
    return viewer->key != 0 || user == viewer->user || account_settings.open_external_ids;
}

static bool resolve_external(task_t *task, const viewer_t *viewer, str_t external_id, bool create,
                             uint64_t *id)
{
    if (!user_by_external_id(task, external_id, create && viewer->key != 0, id)) {
        return false;
    }
    return (*id != 0 && may_look_up(viewer, *id)) || entity_not_found(task, &user_entity);
}

bool user_ref_resolve(task_t *task, const viewer_t *viewer, str_t ref, bool create, uint64_t *id)
{
    if (user_ref_check(ref) != nullptr) {
        return entity_not_found(task, &user_entity);
    }
    if (str_take_prefix(&ref, EXTERNAL_PREFIX)) {
        return resolve_external(task, viewer, ref, create, id);
    }
    if (str_is(ref, "me")) {
        *id = viewer->user;
        return *id != 0 || FAIL(task, PROBLEM_UNAUTHENTICATED,
                                "`me` needs a user's credential, or Belfry-User");
    }
    return str_to_u64(ref, id) && entity_get(task, &user_entity, *id) != nullptr;
}

bool user_ref_guess_all(task_t *task, const viewer_t *viewer, const str_t *refs, size_t count,
                        uint64_t *ids)
{
    cache_key_t *keys = ARENA_NEW(&task->arena, cache_key_t, count);
    str_t *found = ARENA_NEW(&task->arena, str_t, count);

    for (size_t i = 0; i < count; i++) {
        str_t ref = refs[i];

        if (str_take_prefix(&ref, EXTERNAL_PREFIX)) {
            keys[i] = cache_key_named(ref);
        }
    }
    if (!cache_get(task, &external_kind, keys, count, found)) {
        return false;
    }

    for (size_t i = 0; i < count; i++) {
        if (keys[i].id != 0) {
            ids[i] = found[i].len > 0 ? ids_from_bytes(found[i]).at[0] : 0;
            ids[i] = may_look_up(viewer, ids[i]) ? ids[i] : 0;
        } else {
            ids[i] = str_is(refs[i], "me") ? viewer->user : cell_u64(refs[i]);
        }
    }
    return true;
}

static bool resolve_batch(task_t *task, const str_t *refs, size_t count, uint64_t *ids)
{
    wanted_list_t external = {.at = ARENA_NEW(&task->arena, wanted_t, count)};
    ids_t claimed = {};
    ids_t real = {};

    for (size_t i = 0; i < count; i++) {
        str_t ref = refs[i];

        ids[i] = 0;
        if (str_take_prefix(&ref, EXTERNAL_PREFIX)) {
            external.at[external.count++] = (wanted_t){ref, &ids[i]};
        } else if (str_to_u64(ref, &ids[i])) {
            ids_add(&task->arena, &claimed, ids[i]);
        }
    }
    if (claimed.count > 0 &&
        !db_select_ids(
            task, &real,
            SQL("SELECT id FROM users WHERE id IN (?) AND " USER_EXISTS " ORDER BY id", claimed))) {
        return false;
    }

    for (size_t i = 0; i < count; i++) {
        ids[i] = ids_contain(real, ids[i]) ? ids[i] : 0;
    }
    return find_users(task, external);
}

bool user_ref_resolve_all(task_t *task, const str_t *refs, size_t count, uint64_t *ids)
{
    bool ok = true;

    for (size_t first = 0; ok && first < count; first += LOOKUP_BATCH) {
        ok = resolve_batch(task, refs + first, MIN(count - first, LOOKUP_BATCH), ids + first);
    }
    return ok;
}
