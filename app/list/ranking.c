#include "list/ranking.h"

#include <math.h>
#include <stdlib.h>

#include "base/service.h"
#include "entity/events.h"
#include "entity/item.h"
#include "entity/posting.h"
#include "entity/settings.h"

/* An item this much newer ranks as high with half the attention. */
constexpr usec_t HALF_LIFE = 12 * HOUR;

/* How long a reader can go on paging after a newer ranking was made. */
constexpr usec_t KEEP = HOUR;

constexpr int RANKING_SIZE = 1000;
constexpr int NEWEST_CANDIDATES = 200;
constexpr int TOUCHED_A_ROUND = 10000;
constexpr int LIKE_WEIGHT = 4; /* in plays */
constexpr int COMMENT_WEIGHT = 6;
constexpr int LATEST_KEY = 1;

/* A value is the ranking's id, then its items. There is always a latest one, if only with id 0. */
static bool load(task_t *task, const cache_kind_t *, const cache_key_t *keys, size_t count,
                 str_t *values)
{
    buf_t record = {.arena = &task->arena};
    rows_t rows;

    ENSURE(count == 1);
    if (!db_select(task, &rows,
                   keys[0].id == LATEST_KEY
                       ? SQL("SELECT id, item_ids FROM rankings ORDER BY id DESC LIMIT 1")
                       : SQL("SELECT id, item_ids FROM rankings WHERE id = ?", keys[0].id))) {
        return false;
    }

    if (rows.count == 0 && keys[0].id != LATEST_KEY) {
        return true;
    }
    buf_add(&record, STR_OF((uint64_t){rows.count > 0 ? cell_u64(rows.cells[0]) : 0}));
    buf_add(&record, rows.count > 0 ? rows.cells[1] : STR(""));
    values[0] = buf_str(&record);
    return true;
}

static const cache_kind_t ranking_kind = {.name = "ranking", .version = 1, .load = load};

bool ranking_get(task_t *task, uint64_t id, ranking_t *ranking)
{
    const str_t *value = cache_get_ids(task, &ranking_kind, IDS_ONE(id != 0 ? id : LATEST_KEY));

    if (value == nullptr) {
        return false;
    }

    const ids_t numbers = ids_from_bytes(*value);

    *ranking = (ranking_t){};
    if (numbers.count > 0) {
        *ranking = (ranking_t){numbers.at[0], {.at = numbers.at + 1, .count = numbers.count - 1}};
    }
    return true;
}

void ranking_touch(task_t *task, ids_t items)
{
    sql_t rows = sql_new(&task->arena);

    ids_sort_unique(&items);
    for (size_t i = 0; i < items.count; i++) {
        sql_join(&rows, ",", SQL("(?)", items.at[i]));
    }
    if (items.count > 0) {
        db_queue(task, SQL("INSERT IGNORE INTO ranking_candidates (item_id) VALUES ?", &rows));
    }
}

static bool note_attention(task_t *task, const event_t *events, size_t count)
{
    ids_t items = {};

    for (const event_t *event = events; event < events + count; event++) {
        if (event->type == EVENT_LIKED || event->type == EVENT_COMMENTED) {
            ids_add(&task->arena, &items,
                    event->type == EVENT_LIKED ? event->subject : event->detail);
        }
    }
    ranking_touch(task, items);
    return true;
}

typedef struct {
    double score;
    uint64_t id;
} scored_t;

/* The score does not depend on the present time, so only attention makes an item rise. */
static void collect_score(void *scores, const str_t *cells, size_t)
{
    const scored_t scored = {log2(1 + (double)cell_u64(cells[1])) +
                                 (double)cell_i64(cells[2]) / (double)HALF_LIFE,
                             cell_u64(cells[0])};

    buf_add(scores, STR_OF(scored));
}

static int best_first(const void *left, const void *right)
{
    const scored_t *a = left;
    const scored_t *b = right;

    return a->score != b->score ? COMPARE(b->score, a->score) : COMPARE(b->id, a->id);
}

static bool rank(task_t *task, ids_t candidates, ids_t *best)
{
    buf_t scores = {.arena = &task->arena};

    ids_sort_unique(&candidates);
    if (!db_scan(
            task, collect_score, &scores,
            SQL("SELECT id, like_count * ? + comment_count * ? + play_count, published_at "
                "FROM items FORCE INDEX (PRIMARY) WHERE id IN (?) AND state = ? AND visibility = ?",
                LIKE_WEIGHT, COMMENT_WEIGHT, candidates, ITEM_PUBLISHED, VISIBILITY_PUBLIC))) {
        return false;
    }

    scored_t *scored = (scored_t *)buf_text(&scores);

    qsort(scored, scores.len / sizeof(scored_t), sizeof(scored_t), best_first);
    for (size_t i = 0; i < MIN(scores.len / sizeof(scored_t), RANKING_SIZE); i++) {
        ids_add(&task->arena, best, scored[i].id);
    }
    return true;
}

/* Only the last ranking, the newest items and those that were touched can be in the next. */
static bool gather_candidates(task_t *task, const ranking_t *last, ids_t *candidates, bool *more)
{
    const span_t newest = {.from = ENTRY_TOP, .direction = -1, .limit = NEWEST_CANDIDATES};
    slice_t slice;

    if (!timeline_read(task, &postings, posting_everything(), &newest, &slice) ||
        !db_select_ids(task, candidates,
                       SQL("SELECT item_id FROM ranking_candidates LIMIT ?", TOUCHED_A_ROUND))) {
        return false;
    }

    *more = candidates->count == TOUCHED_A_ROUND;
    if (candidates->count > 0) {
        db_queue(task, SQL("DELETE FROM ranking_candidates WHERE item_id IN (?)", *candidates));
    }
    for (size_t i = 0; i < slice.count; i++) {
        ids_add(&task->arena, candidates, slice.entries[i].id);
    }
    for (size_t i = 0; i < last->items.count; i++) {
        ids_add(&task->arena, candidates, last->items.at[i]);
    }
    return true;
}

/* The newest ranking that is older than KEEP stays: it was the latest until not long ago. */
static bool store(task_t *task, const ranking_t *last, ids_t best)
{
    const usec_t now = clock_now();
    ids_t expired;

    /* sql-lint: allow offset, because it skips only the one that stays. */
    if (!db_select_ids(task, &expired,
                       SQL("SELECT id FROM rankings WHERE id < ? ORDER BY id DESC LIMIT 1, 100",
                           now - KEEP))) {
        return false;
    }

    db_queue(task, SQL("DELETE FROM rankings WHERE id IN (?)", expired));
    db_queue(task, SQL("INSERT IGNORE INTO rankings (id, item_ids) VALUES (?, ?)",
                       MAX((uint64_t)now, last->id + 1), ids_bytes(best)));
    cache_outdate(task, &ranking_kind, LATEST_KEY);
    for (size_t i = 0; i < expired.count; i++) {
        cache_outdate(task, &ranking_kind, expired.at[i]);
    }
    return true;
}

static bool rank_anew(task_t *task, void *more)
{
    ranking_t last;
    ids_t candidates;
    ids_t best = {};

    return ranking_get(task, 0, &last) && gather_candidates(task, &last, &candidates, more) &&
           rank(task, candidates, &best) &&
           (str_equal(ids_bytes(best), ids_bytes(last.items)) || store(task, &last, best));
}

static bool step(task_t *task, const void *, bool *more)
{
    return txn_run(task, rank_anew, more);
}

void ranking_start_worker(void)
{
    static const event_consumer_t consumer = {
        .name = "ranking", .handle = note_attention, .patience = SECOND};

    event_consume(&consumer);
    service_add_duty(&(duty_t){.name = "rank",
                               .work = WORK_BULK,
                               .interval = content_settings.trending_interval,
                               .step = step});
}
