#include "entity/check.h"

#include "entity/comment.h"
#include "entity/group.h"
#include "entity/item.h"
#include "entity/posting.h"
#include "entity/user.h"

constexpr int CHECK_BATCH = 500;

typedef struct {
    const char *column; /* Null ends the table */
    const char *truth;  /* an expression over the row `t` */
} rule_t;

typedef struct {
    const entity_t *records[2]; /* that show its columns; the second may be null */
    const rule_t *rules;
} checked_table_t;

#define COUNT_WHERE(table, column) "(SELECT COUNT(*) FROM " table " s WHERE s." column " = t.id)"
#define PUBLISHED(what, column) \
    "(SELECT " what " FROM items s WHERE s." column " = t.id AND s.state = 3)"

static_assert(ITEM_PUBLISHED == 3, "PUBLISHED spells the state out");

static const rule_t user_rules[] = {
    {"follower_count", COUNT_WHERE("follows", "target")},
    {"following_count", COUNT_WHERE("follows", "actor")},
    {"group_count", COUNT_WHERE("members", "actor")},
    {"block_count", COUNT_WHERE("blocks", "actor")},
    {"mute_count", COUNT_WHERE("mutes", "actor")},
    {"item_count", PUBLISHED("COUNT(*)", "author_id")},
    {"last_item_at", PUBLISHED("COALESCE(MAX(s.published_at), 0)", "author_id")},
    {"media_bytes", "(SELECT COALESCE(SUM(s.size), 0) FROM media s WHERE s.owner_id = t.id)"},
    {"last_group_id", "COALESCE((SELECT s.id FROM user_groups s WHERE s.id = t.last_group_id), 0)"},
    {},
};

static const rule_t group_rules[] = {
    {"member_count", COUNT_WHERE("members", "target")},
    {"item_count", PUBLISHED("COUNT(*)", "group_id")},
    {"last_item_at", PUBLISHED("COALESCE(MAX(s.published_at), 0)", "group_id")},
    {},
};

static const rule_t item_rules[] = {
    {"like_count", COUNT_WHERE("likes", "target")},
    {"comment_count", COUNT_WHERE("comments", "item_id")},
    {},
};

static const rule_t comment_rules[] = {{"reply_count", COUNT_WHERE("comments", "thread_id")}, {}};

static const checked_table_t tables[] = {
    {{&user_counts_entity, &profile_entity}, user_rules},
    {{&group_counts_entity}, group_rules},
    {{&item_counts_entity}, item_rules},
    {{&comment_counts_entity}, comment_rules},
};

typedef struct {
    const checked_table_t *table;
    const rule_t *rule;
    uint64_t id;
} repair_t;

/* Every writer of the source holds this row's lock, so what is counted under it stays true. */
static bool repair(task_t *task, void *arg)
{
    const repair_t *job = arg;
    const entity_t *entity = job->table->records[0];
    uint64_t right = 0;

    entity_queue_lock(task, entity, IDS_ONE(job->id));
    if (!db_select_number(task, &right,
                          SQL("SELECT ? FROM ? t WHERE id = ?", sql_raw(job->rule->truth),
                              sql_raw(entity->table), job->id))) {
        return false;
    }

    db_queue(task, SQL("UPDATE ? SET ? = ? WHERE id = ?", sql_raw(entity->table),
                       sql_raw(job->rule->column), right, job->id));
    for (size_t i = 0; i < COUNT_OF(job->table->records) && job->table->records[i] != nullptr;
         i++) {
        entity_outdate(task, job->table->records[i], job->id);
    }
    posting_outdate(task, job->id);
    return true;
}

static bool check_row(task_t *task, check_run_t *run, const checked_table_t *table,
                      const str_t *cells)
{
    const uint64_t id = cell_u64(*cells++);

    run->rows_checked++;
    for (const rule_t *rule = table->rules; rule->column != nullptr; rule++, cells += 2) {
        const discrepancy_t found = {table->records[0]->table, rule->column, id, cell_i64(cells[0]),
                                     cell_i64(cells[1])};

        if (found.stored != found.right) {
            run->discrepancies++;
            run->on_discrepancy(&found);
            if (run->repair && !txn_run(task, repair, &(repair_t){table, rule, id})) {
                return false;
            }
        }
    }
    return true;
}

/* A column and its source are read by one statement, and so in one snapshot, without a lock. */
static bool check_batch(task_t *task, check_run_t *run, const checked_table_t *table,
                        uint64_t *after)
{
    sql_t columns = sql_new(&task->arena);
    rows_t rows;

    for (const rule_t *rule = table->rules; rule->column != nullptr; rule++) {
        sql_add(&columns, SQL(", t.?, ?", sql_raw(rule->column), sql_raw(rule->truth)));
    }

    bool ok = db_select(task, &rows,
                        SQL("SELECT t.id? FROM ? t WHERE t.id > ? ORDER BY t.id LIMIT ?", &columns,
                            sql_raw(table->records[0]->table), *after, CHECK_BATCH));

    for (size_t i = 0; ok && i < rows.count; i++) {
        ok = check_row(task, run, table, rows_at(&rows, i));
    }
    *after = rows.count == CHECK_BATCH ? cell_u64(rows_at(&rows, rows.count - 1)[0]) : 0;
    return ok;
}

bool check_all(task_t *task, check_run_t *run)
{
    task_t step = {.work = task->work};
    uint64_t after = 0;
    bool ok = true;

    for (size_t table = 0; ok && table < COUNT_OF(tables); table += after == 0) {
        task_reset(&step);
        ok = check_batch(&step, run, &tables[table], &after);
    }

    task->problem = step.problem;
    task_free(&step);
    return ok;
}
