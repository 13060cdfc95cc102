#include "push/device/survey.h"

#include "push/audience/audience.h"
#include "push/device/device.h"
#include "store/route.h"

constexpr int KEYS_A_STEP = 50000;

static bool begin(task_t *task, void *)
{
    db_queue(task, SQL("INSERT INTO device_reports "
                       "(finished, started_at, finished_at, next_owner, counts, problem) "
                       "VALUES (0, ?, 0, 0, '', '') ON DUPLICATE KEY UPDATE problem = ''",
                       clock_now()));
    chore_add(task, &survey_chore, 0, clock_now());
    return true;
}

bool survey_start(task_t *task)
{
    return txn_run(task, begin, nullptr);
}

bool survey_read(task_t *task, survey_t *running, survey_t *finished)
{
    rows_t rows;

    *running = *finished = (survey_t){};
    if (!db_select(task, &rows,
                   SQL("SELECT finished, started_at, finished_at, next_owner, counts, problem "
                       "FROM device_reports"))) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        const str_t *row = rows_at(&rows, i);

        *(cell_u64(row[0]) != 0 ? finished : running) = (survey_t){
            .started_at = cell_i64(row[1]),
            .finished_at = cell_i64(row[2]),
            .next_owner = cell_u64(row[3]),
            .counts = breakdown_unpack(&task->arena, row[4]),
            .problem = row[5],
        };
    }
    return true;
}

static void add_group(breakdown_t *counts, const str_t *row)
{
    const headcount_t count = {cell_u64(row[0]), cell_u64(row[1])};
    const str_t platform = row[2];
    const str_t none = STR("");

    counts->total.devices += count.devices;
    counts->total.reachable += count.reachable;
    breakdown_add(counts, BY_PLATFORM, (share_t){none, platform, count});
    breakdown_add(counts, BY_APP_VERSION, (share_t){platform, row[3], count});
    breakdown_add(counts, BY_OS_VERSION, (share_t){platform, row[4], count});
    breakdown_add(counts, BY_PROVIDER, (share_t){none, row[5], count});
    breakdown_add(counts, BY_SWITCH,
                  (share_t){none, cell_u64(row[6]) != 0 ? STR("on") : STR("off"), count});
}

/* The largest groups come first, so that the common values are the ones that find room. */
static bool count_range(task_t *task, survey_t *survey, uint64_t *hi)
{
    const audience_t everybody = {.kind = AUDIENCE_ALL};
    rows_t groups;

    if (!audience_find_end(task, &everybody, survey->next_owner, KEYS_A_STEP, hi)) {
        return false;
    }

    const audience_range_t range =
        audience_range(&task->arena, &everybody, survey->next_owner, *hi);

    if (!db_select(task, &groups,
                   SQL("SELECT COUNT(*), SUM(d.push_enabled AND d.token_state = ?), d.platform, "
                       "d.app_version, d.os_version, d.provider, d.push_enabled FROM ? "
                       "GROUP BY 3, 4, 5, 6, 7 ORDER BY 1 DESC",
                       TOKEN_LIVE, &range.source))) {
        return false;
    }
    for (size_t i = 0; i < groups.count; i++) {
        add_group(&survey->counts, rows_at(&groups, i));
    }
    return true;
}

/* Whenever this thread first meets a report, that is after the report began. */
static db_route_t route_for(const survey_t *survey)
{
    static thread_local usec_t started_at;
    static thread_local usec_t met_at;

    if (started_at != survey->started_at) {
        started_at = survey->started_at;
        met_at = clock_steady();
    }
    return route_for_analytics(met_at);
}

typedef struct {
    const survey_t *survey;
    uint64_t hi;
} step_t;

/* A step that ran twice finds the row moved on, and changes nothing. */
static bool save(task_t *task, void *arg)
{
    const step_t *step = arg;
    const survey_t *survey = step->survey;
    uint64_t changed = 0;

    if (!db_exec(task, &changed,
                 SQL("UPDATE device_reports SET next_owner = ?, counts = ?, problem = '' "
                     "WHERE finished = 0 AND started_at = ? AND next_owner = ?",
                     step->hi + 1, breakdown_pack(&survey->counts), survey->started_at,
                     survey->next_owner))) {
        return false;
    }
    if (changed > 0 && step->hi == OWNER_END) {
        db_queue(task, SQL("DELETE FROM device_reports WHERE finished = 1"));
        db_queue(task,
                 SQL("UPDATE device_reports SET finished = 1, finished_at = ? WHERE finished = 0",
                     clock_now()));
    }
    return true;
}

static void note_problem(task_t *task)
{
    const problem_t cause = task->problem;
    (void)db_exec(
        task, nullptr,
        SQL("UPDATE device_reports SET problem = ? WHERE finished = 0", str_from(cause.detail)));

    task->problem = cause;
}

static bool take_step(task_t *task, uint64_t, uint32_t, bool *more)
{
    survey_t survey;
    step_t step = {.survey = &survey};

    if (!survey_read(task, &survey, &(survey_t){})) {
        return false;
    }

    /* The chore ends only once it finds no report running, whoever finished that. */
    *more = survey.started_at != 0;
    if (!*more) {
        return true;
    }

    task->route = route_for(&survey);
    const bool counted = count_range(task, &survey, &step.hi);

    task->route = ROUTE_TO_PRIMARY;
    if (!counted) {
        note_problem(task);
    }
    return counted && txn_run(task, save, &step);
}

/* A step that outlasts the lease is only done twice. */
const chore_kind_t survey_chore = {.name = "device_report", .lease = MINUTE, .step = take_step};
