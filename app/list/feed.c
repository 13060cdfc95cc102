#include "list/feed.h"

#include "entity/posting.h"
#include "entity/timeline_many.h"
#include "entity/view.h"

/* With more sources than this on both sides of the cursor, a probe each beats reading them all. */
constexpr int MAX_UNPROBED = 128;

/* `uncertain` gets the sources of which only a bound is known. */
static usec_t *estimate_firsts(task_t *task, ids_t sources, const span_t *span, ids_t *uncertain)
{
    usec_t *firsts = posting_latest(task, sources);

    for (size_t i = 0; firsts != nullptr && i < sources.count; i++) {
        if (firsts[i] >= MAX(span->from.time, 1)) {
            firsts[i] = MAX(span->from.time, 1);
            ids_add(&task->arena, uncertain, sources.at[i]);
        } else if (span->direction > 0) {
            firsts[i] = 0;
        }
    }
    return firsts;
}

static bool read_feed(task_t *task, const list_t *list, const span_t *span, slice_t *slice)
{
    const ids_t sources = list->owners;
    ids_t uncertain = {};
    usec_t *firsts = estimate_firsts(task, sources, span, &uncertain);

    return firsts != nullptr &&
           (uncertain.count <= MAX_UNPROBED ||
            timeline_probe(task, &postings, sources, uncertain, span, firsts)) &&
           timeline_read_nearest(task, &postings, sources, firsts, span, slice);
}

/* A muted author's items can come by way of a group, so they are not left out by source. */
static str_t *render_unmuted(task_t *task, const sight_t *sight, ids_t ids)
{
    const ids_t muted = sight->circle.muted;
    const void **items = entity_get_all(task, &item_entity, muted.count > 0 ? ids : (ids_t){});
    str_t *rows = items != nullptr ? item_view.render(task, sight, ids) : nullptr;

    for (size_t i = 0; rows != nullptr && muted.count > 0 && i < ids.count; i++) {
        if (items[i] != nullptr && ids_contain(muted, ((const item_t *)items[i])->author_id)) {
            rows[i].len = 0;
        }
    }
    return rows;
}

void feed_open(task_t *task, const sight_t *sight, list_t *list)
{
    const circle_t *circle = &sight->circle;

    *list = (list_t){
        .sight = sight, .owners = circle->following, .read = read_feed, .render = render_unmuted};
    for (size_t i = 0; i < circle->groups.count; i++) {
        ids_add(&task->arena, &list->owners, circle->groups.at[i]);
    }
    if (circle->groups.count > 0) {
        ids_sort(&list->owners);
    }
}
