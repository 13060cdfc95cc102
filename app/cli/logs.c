#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "base/setting_value.h"
#include "cli/commands.h"
#include "entity/user_ref.h"
#include "monitor/logs/collector.h"
#include "monitor/logs/filter.h"
#include "monitor/logs/reader.h"
#include "monitor/logs/report.h"

constexpr usec_t FOLLOW_INTERVAL = 100 * MILLISECOND;

typedef struct {
    log_filter_t filter;
    const char *dir;
    const char *listen;
    bool errors;
    bool follow;
    bool has_filter;
    log_report_t *reports[REPORT_KINDS]; /* those that were asked for */
    bool reporting;
} options_t;

/* An RFC 3339 time, a day in UTC, or how long ago. */
static bool read_time(task_t *task, const char *text, usec_t *time)
{
    static const setting_t duration = {.type = SETTING_DURATION, .max = 10000 * DAY};
    usec_t ago = 0;

    if (clock_parse(str_from(text), time) ||
        clock_parse(str_printf(&task->arena, "%sT00:00:00Z", text), time)) {
        return true;
    }
    if (setting_store(&task->arena, &duration, &ago, str_from(text), nullptr) != nullptr) {
        return FAIL(task, PROBLEM_MALFORMED,
                    "%s is not a time such as 2030-01-31T09:00:00Z, 2030-01-31 or 15m", text);
    }
    *time = clock_now() - ago;
    return true;
}

static bool read_route(task_t *task, log_filter_t *filter, str_t text)
{
    if (str_contains(text, STR(" "))) {
        filter->method = str_cut(&text, ' ');
    }
    filter->route = str_cut(&text, '?');
    return (filter->route.len > 0 && filter->route.ptr[0] == '/') ||
           FAIL(task, PROBLEM_MALFORMED,
                "--route must be such as /v1/feed or 'GET /v1/items/{id}'");
}

static bool on_filter_option(task_t *task, log_filter_t *filter, int val, const char *argument)
{
    const str_t text = str_from(argument);

    switch (val) {
    case 'u':
        filter->user = text;
        break;
    case 'q':
        filter->request = text;
        break;
    case 'h':
        filter->host = text;
        break;
    case 'r':
        return read_route(task, filter, text);
    case 's':
        filter->status = text;
        return log_filter_is_status(text) ||
               FAIL(task, PROBLEM_MALFORMED, "--status must be such as 404 or 5xx");
    default:
        return read_time(task, argument, val == 'S' ? &filter->since : &filter->until);
    }
    return text.len > 0 || FAIL(task, PROBLEM_MALFORMED, "a filter needs a value");
}

static bool on_option(task_t *task, void *data, int val, const char *argument)
{
    options_t *options = data;

    switch (val) {
    case 'd':
        options->dir = argument;
        return true;
    case 'l':
        options->listen = argument;
        return true;
    case 'e':
        options->errors = true;
        return true;
    case 'f':
        options->follow = true;
        return true;
    default:
        options->has_filter = true;
        return on_filter_option(task, &options->filter, val, argument);
    }
}

static bool read_arguments(const invocation_t *invocation, options_t *options)
{
    task_t *task = invocation->task;
    const size_t count = invocation->arg_count;
    const int only = count == 2 ? str_index(str_from(invocation->args[1]), log_report_names) : -1;

    options->reporting = count > 0;
    if (count > 0 && (strcmp(invocation->args[0], "report") != 0 || (count > 1 && only < 0))) {
        return FAIL(task, PROBLEM_MALFORMED, "say nothing, report, or report and its name");
    }
    if (options->reporting && (options->follow || options->errors)) {
        return FAIL(task, PROBLEM_MALFORMED, "a report takes neither --follow nor --errors");
    }
    if (options->listen != nullptr &&
        (options->reporting || options->follow || options->errors || options->has_filter)) {
        return FAIL(task, PROBLEM_MALFORMED,
                    "--listen stores every line, and goes only with --dir");
    }

    for (int kind = 0; options->reporting && kind < REPORT_KINDS; kind++) {
        if (only < 0 || only == kind) {
            options->reports[kind] = log_report_new(&task->arena, (report_kind_t)kind);
        }
    }
    return true;
}

/* Lines have only our own ids, so it takes MySQL to find an external one. */
static bool resolve_user(const invocation_t *invocation, str_t *user)
{
    task_t *task = invocation->task;
    str_t rest = *user;
    uint64_t id = 0;

    if (!str_take_prefix(&rest, "ext:")) {
        return user->len == 0 || str_to_u64(*user, &id) ||
               FAIL(task, PROBLEM_MALFORMED, "--user must be an id, or ext: and an external id");
    }
    if (!command_open(invocation) ||
        !user_ref_resolve(task, &(viewer_t){.key = 1, .scopes = SCOPE_READ}, *user, false, &id)) {
        return false;
    }
    *user = str_printf(&task->arena, "%" PRIu64, id);
    return true;
}

static void on_line(void *context, str_t line)
{
    const options_t *options = context;

    if (options->has_filter && !log_filter_picks(&options->filter, line)) {
        return;
    }
    for (size_t kind = 0; kind < REPORT_KINDS; kind++) {
        if (options->reports[kind] != nullptr) {
            log_report_add(options->reports[kind], line);
        }
    }
    if (!options->reporting) {
        fwrite(line.ptr, 1, line.len, stdout);
        putchar('\n');
    }
}

static bool read_all(task_t *task, const options_t *options, log_reader_t *readers, size_t count)
{
    bool ok = true;

    for (size_t i = 0; ok && i < count && options->follow && options->filter.since == 0; i++) {
        ok = log_reader_skip(task, &readers[i]);
    }
    do {
        for (size_t i = 0; ok && i < count; i++) {
            ok = log_reader_catch_up(task, &readers[i]);
        }
        ok = ok && (fflush(stdout) == 0 ||
                    FAIL(task, PROBLEM_INTERNAL, "cannot print: %s", strerror(errno)));
        arena_reset(&task->arena);
        clock_sleep(options->follow ? FOLLOW_INTERVAL : 0);
    } while (ok && options->follow);
    return ok;
}

/* One request's lines come from both logs, since its cause is in the second. */
static bool read_logs(task_t *task, options_t *options)
{
    const bool both = options->filter.request.len > 0 && !options->errors && !options->reporting;
    log_reader_t readers[LOG_CHANNELS];
    task_t reading = {};

    for (log_channel_t channel = 0; channel < LOG_CHANNELS; channel++) {
        readers[channel] = (log_reader_t){.folder = options->dir,
                                          .channel = channel,
                                          .since = options->filter.since,
                                          .on_line = on_line,
                                          .context = options};
    }

    const bool ok =
        read_all(&reading, options, &readers[options->errors ? LOG_ERRORS : LOG_ACCESS], 1 + both);

    task->problem = reading.problem;
    task_free(&reading);
    for (log_channel_t channel = 0; channel < LOG_CHANNELS; channel++) {
        log_reader_close(&readers[channel]);
    }
    return ok;
}

static bool show(task_t *task, options_t *options)
{
    const char *separator = "";

    if (access(options->dir, R_OK | X_OK) != 0) {
        return FAIL(task, PROBLEM_NOT_FOUND, "cannot read %s: %s", options->dir, strerror(errno));
    }

    /* The MySQL library ignores it, and `belfry logs | head` would read on to the end. */
    signal(SIGPIPE, SIG_DFL);
    if (!read_logs(task, options)) {
        return false;
    }
    for (size_t kind = 0; kind < REPORT_KINDS; kind++) {
        if (options->reports[kind] != nullptr) {
            fputs(separator, stdout);
            log_report_print(options->reports[kind], stdout);
            separator = "\n";
        }
    }
    return true;
}

static bool run(const invocation_t *invocation)
{
    options_t *options = invocation->options;
    task_t *task = invocation->task;
    const bool has_settings = invocation->config != nullptr || options->dir == nullptr;

    if (!read_arguments(invocation, options) ||
        (has_settings && !command_load_settings(invocation)) ||
        !resolve_user(invocation, &options->filter.user)) {
        return false;
    }
    if (options->listen != nullptr && options->dir == nullptr &&
        log_settings.collector != nullptr) {
        return FAIL(task, PROBLEM_MALFORMED,
                    "this host forwards its own lines, so give --dir to keep the two apart");
    }

    options->dir = options->dir != nullptr ? options->dir : log_settings.dir;
    if (options->listen != nullptr) {
        return log_collect(task, options->listen, options->dir,
                           has_settings ? log_settings.budget : LOG_DEFAULT_BUDGET);
    }
    return show(task, options);
}

static const struct option long_options[] = {
    {"dir", required_argument, nullptr, 'd'},   {"listen", required_argument, nullptr, 'l'},
    {"errors", no_argument, nullptr, 'e'},      {"follow", no_argument, nullptr, 'f'},
    {"user", required_argument, nullptr, 'u'},  {"request", required_argument, nullptr, 'q'},
    {"route", required_argument, nullptr, 'r'}, {"status", required_argument, nullptr, 's'},
    {"host", required_argument, nullptr, 'h'},  {"since", required_argument, nullptr, 'S'},
    {"until", required_argument, nullptr, 'U'}, {},
};

const command_t logs_command = {
    .name = "logs",
    .summary = "Reads, follows and sums up the logs, or collects those of other hosts.",
    .usage =
        "[report [users|clients|routes]] [OPTION...]\n"
        "  report            daily active users, client versions and the slowest routes\n"
        "  --errors          the error log instead of the access log\n"
        "  --follow          print lines as they come\n"
        "  --user ID         also ext:THEIR_ID\n"
        "  --request ID      an X-Request-Id, in both logs\n"
        "  --route ROUTE     such as /v1/feed or 'GET /v1/items/{id}'\n"
        "  --status CODE     such as 404 or 5xx\n"
        "  --host NAME       among collected lines\n"
        "  --since TIME      2030-01-31T09:00:00Z, 2030-01-31, or how long ago, such as 15m\n"
        "  --until TIME      the same\n"
        "  --dir DIR         where the logs are; `dir` in [log] by default\n"
        "  --listen ADDRESS  store the lines that hosts send to this private IP:PORT or socket",
    .options = long_options,
    .options_size = sizeof(options_t),
    .on_option = on_option,
    .takes_args = true,
    .run = run,
};
