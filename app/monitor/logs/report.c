#include "monitor/logs/report.h"

#include <inttypes.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/ids.h"
#include "base/log_line.h"
#include "base/text.h"

constexpr int MAX_ROWS = 10000; /* clients choose their names, so further ones share a row */
constexpr int ROWS_SHOWN = 30;
constexpr int MAX_NAME = 80;
constexpr int STEPS = 8; /* buckets for each doubling of a time */
constexpr int BUCKETS = 32 * STEPS;

const char *const log_report_names[] = {"users", "clients", "routes", nullptr};

typedef struct {
    str_t name;
    uint64_t requests;

    ids_t users;
    size_t distinct_users; /* when repeats were last dropped */

    uint64_t failures;
    uint64_t total_us;
    uint64_t mysql_us;
    uint64_t longest_us;
    uint64_t buckets[BUCKETS];
} row_t;

struct log_report {
    arena_t *arena;
    report_kind_t kind;
    void *tree; /* of rows by name, for tsearch() */
    row_t *rows[MAX_ROWS + 1];
    size_t count;
    buf_t name;
};

static void keep_row(void *)
{
}

static void free_tree(void *report)
{
    tdestroy(((log_report_t *)report)->tree, keep_row);
}

log_report_t *log_report_new(arena_t *arena, report_kind_t kind)
{
    log_report_t *report = ARENA_NEW(arena, log_report_t, 1);

    report->arena = report->name.arena = arena;
    report->kind = kind;
    arena_on_reset(arena, free_tree, report);
    return report;
}

/* A row begins with its name, so a name can stand in for one. */
static int compare_names(const void *a, const void *b)
{
    return str_compare(*(const str_t *)a, *(const str_t *)b);
}

static row_t *row_named(log_report_t *report, str_t name)
{
    row_t **found = tfind(&name, &report->tree, compare_names);

    if (found == nullptr && report->count >= MAX_ROWS) {
        name = STR("(others)");
        found = tfind(&name, &report->tree, compare_names);
    }
    if (found != nullptr) {
        return *found;
    }

    row_t *row = ARENA_NEW(report->arena, row_t, 1);

    row->name = str_copy(report->arena, name);
    report->rows[report->count++] = row;
    found = tsearch(row, &report->tree, compare_names);
    ENSURE(found != nullptr);
    return row;
}

static str_t name_for(log_report_t *report, str_t head)
{
    if (report->kind == REPORT_USERS) {
        str_t time = log_line_member(head, LOG_KEY("time"));

        return str_cut(&time, 'T');
    }
    if (report->kind == REPORT_CLIENTS) {
        str_t client = log_line_member(head, LOG_KEY("client"));

        /* What follows the product and its version describes the phone. */
        client = str_trim(str_cut(&client, '('));
        return str_contains(client, STR("/")) ? str_cut(&client, ' ') : client;
    }

    const str_t route = log_line_member(head, LOG_KEY("route"));

    report->name.len = 0;
    if (route.len > 0) {
        buf_add(&report->name, log_line_member(head, LOG_KEY("method")));
        buf_add_char(&report->name, ' ');
        buf_add(&report->name, route);
    }
    return buf_str(&report->name);
}

static uint64_t number_in(str_t head, str_t key)
{
    uint64_t number = 0;

    return str_to_u64(log_line_member(head, key), &number) ? number : 0;
}

/* Repeats are dropped whenever the list has doubled, so memory follows the distinct users. */
static void add_user(arena_t *arena, row_t *row, uint64_t user)
{
    if (user != 0) {
        ids_add(arena, &row->users, user);
    }
    if (row->users.count >= MAX(2 * row->distinct_users, 1024U)) {
        ids_sort_unique(&row->users);
        row->distinct_users = row->users.count;
    }
}

static void add_times(row_t *row, str_t head)
{
    const uint64_t total_us = number_in(head, LOG_KEY("total_us"));

    row->failures += number_in(head, LOG_KEY("status")) >= 500;
    row->total_us += total_us;
    row->mysql_us += number_in(head, LOG_KEY("mysql_us"));
    row->longest_us = MAX(row->longest_us, total_us);
    row->buckets[MIN((size_t)(STEPS * log2((double)total_us + 1)), BUCKETS - 1U)]++;
}

void log_report_add(log_report_t *report, str_t line)
{
    const str_t head = log_line_head(line);
    const str_t name = name_for(report, head);
    row_t *row = row_named(report, name.len > 0 ? text_truncate(name, MAX_NAME) : STR("(none)"));

    row->requests++;
    if (report->kind == REPORT_ROUTES) {
        add_times(row, head);
    } else {
        add_user(report->arena, row, number_in(head, LOG_KEY("user")));
    }
}

static double mean_ms(const row_t *row, uint64_t sum_us)
{
    return (double)sum_us / (double)row->requests / MILLISECOND;
}

/* The top of the bucket that holds it, which is at most 9% too high. */
static double p99_ms(const row_t *row)
{
    size_t bucket = 0;

    for (uint64_t count = 0; count < row->requests - row->requests / 100; bucket++) {
        count += row->buckets[bucket];
    }
    return fmin(exp2((double)bucket / STEPS), (double)row->longest_us) / MILLISECOND;
}

static int compare_rows(const void *left, const void *right, void *report)
{
    const report_kind_t kind = ((const log_report_t *)report)->kind;
    const row_t *a = *(row_t *const *)left;
    const row_t *b = *(row_t *const *)right;
    int order = 0;

    if (kind == REPORT_ROUTES) {
        order = COMPARE(mean_ms(b, b->total_us), mean_ms(a, a->total_us));
    } else if (kind == REPORT_CLIENTS) {
        order = a->users.count != b->users.count ? COMPARE(b->users.count, a->users.count)
                                                 : COMPARE(b->requests, a->requests);
    }
    return order != 0 ? order : str_compare(a->name, b->name);
}

static void print_row(report_kind_t kind, const row_t *row, FILE *to)
{
    if (kind == REPORT_ROUTES) {
        fprintf(to, "%9.2f %9.2f %9.2f %9.2f %11" PRIu64 " %8" PRIu64 "  %s\n",
                mean_ms(row, row->total_us), p99_ms(row), (double)row->longest_us / MILLISECOND,
                mean_ms(row, row->mysql_us), row->requests, row->failures, row->name.ptr);
    } else {
        fprintf(to, "%9zu %11" PRIu64 "  %s\n", row->users.count, row->requests, row->name.ptr);
    }
}

void log_report_print(log_report_t *report, FILE *to)
{
    static const char *const headings[] = {
        [REPORT_USERS] = "    USERS    REQUESTS  DAY (UTC)",
        [REPORT_CLIENTS] = "    USERS    REQUESTS  CLIENT",
        [REPORT_ROUTES] = "  MEAN_MS    P99_MS    MAX_MS  MYSQL_MS    REQUESTS      5XX  ROUTE",
    };
    const size_t shown =
        report->kind == REPORT_USERS ? report->count : MIN(report->count, ROWS_SHOWN);

    for (size_t i = 0; i < report->count; i++) {
        ids_sort_unique(&report->rows[i]->users);
    }
    qsort_r(report->rows, report->count, sizeof(*report->rows), compare_rows, report);

    fprintf(to, "%s\n", headings[report->kind]);
    for (size_t i = 0; i < shown; i++) {
        print_row(report->kind, report->rows[i], to);
    }
    if (shown < report->count) {
        fprintf(to, "and %zu more\n", report->count - shown);
    }
}
