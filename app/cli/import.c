#include "import/import.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/commands.h"
#include "import/column.h"
#include "media/import.h"
#include "push/device_import.h"

static const import_kind_t kinds[] = {
    {"users", &user_row_shape, .put = bulk_put_users},
    {"follows", &follow_row_shape, .put = bulk_put_follows},
    {"devices", &device_row_shape, .put = bulk_put_devices, .ordered_by = "bound_at",
     .prepare = bulk_find_device_users},
    {"items", &item_row_shape, .put = media_import_items},
};

typedef struct {
    buf_t map; /* FIELD=COLUMN pairs, each followed by a comma */
    const char *provider;
    date_order_t dates;
} given_t;

static bool on_option(task_t *task, void *data, int val, const char *argument)
{
    given_t *given = data;

    if (val == 'm') {
        given->map.arena = &task->arena;
        buf_printf(&given->map, "%s,", argument);
    } else if (val == 'p') {
        given->provider = argument;
    } else if (strcmp(argument, "dmy") == 0 || strcmp(argument, "mdy") == 0) {
        given->dates = argument[0] == 'd' ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
    } else {
        return FAIL(task, PROBLEM_MALFORMED, "--dates must be dmy or mdy");
    }
    return true;
}

static bool find_field(task_t *task, const import_kind_t *kind, str_t name, size_t *index)
{
    buf_t known = {.arena = &task->arena};
    const field_t *field = nullptr;

    for (*index = 0; (field = shape_field(kind->shape, *index)) != nullptr; (*index)++) {
        if (column_names_match(name, str_from(field->name))) {
            return true;
        }
        buf_printf(&known, "%s%s", *index > 0 ? ", " : "", field->name);
    }
    return FAIL(task, PROBLEM_MALFORMED, "%s have no field %.*s, only %s", kind->name,
                STR_ARG(name), buf_text(&known));
}

static bool apply_options(task_t *task, const given_t *given, import_options_t *options)
{
    size_t index = 0;

    for (str_t pairs = buf_str(&given->map); pairs.len > 0;) {
        str_t pair = str_cut(&pairs, ',');

        if (!find_field(task, options->kind, str_cut(&pair, '='), &index)) {
            return false;
        }
        if (pair.len == 0) {
            return FAIL(task, PROBLEM_MALFORMED, "--map takes FIELD=COLUMN");
        }
        options->headings[index] = pair;
    }

    if (given->provider != nullptr) {
        if (!find_field(task, options->kind, STR("provider"), &index)) {
            return false;
        }
        options->fallbacks[index] = str_from(given->provider);
    }
    options->dates = given->dates;
    return true;
}

static bool read_arguments(const invocation_t *invocation, import_options_t *options)
{
    for (size_t i = 0; invocation->arg_count > 1 && i < COUNT_OF(kinds); i++) {
        if (strcmp(invocation->args[0], kinds[i].name) == 0) {
            options->kind = &kinds[i];
            return apply_options(invocation->task, invocation->options, options);
        }
    }
    return FAIL(invocation->task, PROBLEM_MALFORMED, "name what to import, and then its files");
}

static bool run(const invocation_t *invocation)
{
    task_t *task = invocation->task;
    const usec_t began = clock_steady();
    import_options_t options = {};
    import_counts_t counts = {};

    if (!read_arguments(invocation, &options) || !command_open(invocation) ||
        !import_files(task, &options, invocation->args + 1, invocation->arg_count - 1, &counts)) {
        return false;
    }

    printf("Loaded %" PRIu64 " %s of %s in %.1f s.\n", counts.loaded,
           counts.loaded == 1 ? "row" : "rows", options.kind->name,
           (double)(clock_steady() - began) / SECOND);
    fflush(stdout);
    return (counts.bad_rows == 0 && counts.bad_files == 0) ||
           FAIL(task, PROBLEM_INVALID_FIELD,
                "not everything was loaded (bad rows: %" PRIu64 ", bad files: %zu)",
                counts.bad_rows, counts.bad_files);
}

const command_t import_command = {
    .name = "import",
    .summary = "Loads users, follows, devices or items from CSV files.",
    .usage = "users|follows|devices|items [OPTION...] FILE...\n"
             "  --map FIELD=COLUMN  names a column that is spelled otherwise; may be repeated\n"
             "  --provider NAME     for devices whose row names none\n"
             "  --dates dmy|mdy     says how to read a date such as 01/02/2030\n"
             "A FILE of - is standard input.",
    .options = (const struct option[]){{"map", required_argument, nullptr, 'm'},
                                       {"provider", required_argument, nullptr, 'p'},
                                       {"dates", required_argument, nullptr, 'd'},
                                       {}},
    .options_size = sizeof(given_t),
    .on_option = on_option,
    .takes_args = true,
    .run = run,
};
