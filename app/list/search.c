#include "list/search.h"

#include "base/emit.h"
#include "base/pack.h"
#include "base/text.h"
#include "list/page.h"

constexpr int LATER_STEP = 100;

struct search_index {
    const view_t *view;
    const char *index;
    const char *column;
    const char *order; /* the index's own columns; naming one more makes MariaDB sort */
    size_t key_size;   /* of the folded text, only this much is in the column */
};

const search_index_t title_index = {&item_view, "by_title", "title_key", "title_key, id",
                                    TITLE_KEY_SIZE};
const search_index_t handle_index = {&user_view, "by_handle", "handle_key", "handle_key",
                                     HANDLE_MAX};

typedef struct {
    const search_index_t *index;
    const sight_t *sight;
    str_t prefix;
    size_t limit;

    str_t after_key;
    uint64_t after_id;
    str_t *rows;
    size_t count;
    bool full;
    bool ended;
} search_t;

/* No byte of UTF-8 is 0xff, so the prefix with that byte added is above all that start with it. */
static bool select_matches(task_t *task, const search_t *search, size_t step, rows_t *matches)
{
    const sql_arg_t column = sql_raw(search->index->column);

    return db_select(task, matches,
                     SQL("SELECT id, ? FROM ? FORCE INDEX (?) WHERE (? > ? OR (? = ? AND id > ?)) "
                         "AND ? < ? ORDER BY ? LIMIT ?",
                         column, sql_raw(search->index->view->entity->table),
                         sql_raw(search->index->index), column, search->after_key, column,
                         search->after_key, search->after_id, column,
                         str_printf(&task->arena, "%.*s\xff", STR_ARG(search->prefix)),
                         sql_raw(search->index->order), step));
}

static bool take_step(task_t *task, search_t *search, size_t step)
{
    ids_t ids = {};
    rows_t matches;

    if (!select_matches(task, search, step, &matches)) {
        return false;
    }
    for (size_t i = 0; i < matches.count; i++) {
        ids_add(&task->arena, &ids, cell_u64(rows_at(&matches, i)[0]));
    }

    const str_t *rows = search->index->view->render(task, search->sight, ids);

    for (size_t i = 0; rows != nullptr && i < ids.count; i++) {
        if (rows[i].len > 0 && search->count == search->limit) {
            search->full = true;
            return true;
        }
        if (rows[i].len > 0) {
            search->rows[search->count++] = rows[i];
        }
        search->after_id = ids.at[i];
        search->after_key = rows_at(&matches, i)[1];
    }
    search->ended = matches.count < step;
    return rows != nullptr;
}

static void emit_page(task_t *task, const search_t *search, str_t name, buf_t *out)
{
    buf_t place = {.arena = &task->arena};

    page_emit_rows(out, search->rows, search->count);
    if (!search->ended) {
        pack_number(&place, search->after_id);
        buf_add(&place, search->after_key);
    }
    cursor_emit_bytes(out, "next", name, buf_str(&place));
    emit_null(out, "newer");
}

bool search_emit(task_t *task, const search_index_t *index, const sight_t *sight, str_t prefix,
                 str_t cursor, size_t limit, buf_t *out)
{
    const str_t folded = text_truncate(str_trim(text_fold(&task->arena, prefix)), index->key_size);
    const str_t name = str_printf(&task->arena, "%s %.*s", index->index, STR_ARG(folded));
    search_t search = {.index = index,
                       .sight = sight,
                       .prefix = folded,
                       .limit = limit,
                       .after_key = folded,
                       .rows = ARENA_NEW(&task->arena, str_t, limit),
                       .ended = folded.len == 0};
    unpack_t in = {};

    if (cursor.len > 0) {
        if (!cursor_read_bytes(task, name, cursor, &in.rest)) {
            return false;
        }
        search.after_id = unpack_number(&in);
        search.after_key = in.rest;
    }

    for (size_t examined = 0, step = limit + 1;
         !search.full && !search.ended && examined < PAGE_MAX_EXAMINED;
         examined += step, step = LATER_STEP) {
        if (!take_step(task, &search, step)) {
            return false;
        }
    }
    emit_page(task, &search, name, out);
    return true;
}
