#include "list/trending.h"

#include "base/emit.h"
#include "entity/view.h"
#include "list/page.h"
#include "list/ranking.h"

#define LIST_NAME STR("trending")

typedef struct {
    uint64_t ranking; /* 0 for the latest */
    uint64_t offset;
} place_t;

/* Visibility is judged now, not when the ranking was made. */
static bool fill_page(task_t *task, const sight_t *sight, ids_t items, size_t limit, place_t *place,
                      page_t *page)
{
    while (page->count < limit && place->offset < items.count) {
        const ids_t ids = {.at = items.at + place->offset,
                           .count = MIN(items.count - place->offset, limit)};
        const str_t *rows = item_view.render(task, sight, ids);

        if (rows == nullptr) {
            return false;
        }
        for (size_t i = 0; i < ids.count && page->count < limit; i++, place->offset++) {
            page->rows[page->count] = rows[i];
            page->count += rows[i].len > 0;
        }
    }
    return true;
}

bool trending_emit(task_t *task, const sight_t *sight, str_t cursor, size_t limit, buf_t *out)
{
    page_t page = {.rows = ARENA_NEW(&task->arena, str_t, limit)};
    ranking_t ranking;
    place_t place = {};

    if (!cursor_read_struct(task, LIST_NAME, cursor, &place, sizeof(place)) ||
        !ranking_get(task, place.ranking, &ranking)) {
        return false;
    }
    if (place.ranking != 0 && ranking.id == 0) {
        return FAIL_FIELD(task, PROBLEM_CURSOR_EXPIRED, "cursor",
                          "start again from the first page");
    }

    place.ranking = ranking.id;
    if (!fill_page(task, sight, ranking.items, limit, &place, &page)) {
        return false;
    }

    page_emit_rows(out, page.rows, page.count);
    cursor_emit_bytes(out, "next", LIST_NAME,
                      place.offset < ranking.items.count ? STR_OF(place) : STR(""));
    cursor_emit_bytes(out, "newer", LIST_NAME, STR_OF((place_t){}));
    return true;
}

/* Asking by its id too puts the ranking in the hot set under the key that cursors name. */
bool trending_first(task_t *task, size_t limit, ids_t *items)
{
    ranking_t ranking;

    *items = (ids_t){};
    if (!ranking_get(task, 0, &ranking) || !ranking_get(task, ranking.id, &ranking)) {
        return false;
    }

    for (size_t first = 0; first < ranking.items.count && items->count < limit; first += limit) {
        const ids_t ids = {.at = ranking.items.at + first,
                           .count = MIN(ranking.items.count - first, limit)};
        const seen_item_t *seen = see_items(task, &(sight_t){}, ids);

        if (seen == nullptr) {
            return false;
        }
        for (size_t i = 0; i < ids.count && items->count < limit; i++) {
            if (seen[i].item != nullptr) {
                ids_add(&task->arena, items, ids.at[i]);
            }
        }
    }
    return true;
}
