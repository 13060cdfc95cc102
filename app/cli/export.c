#include "export/export.h"

#include <inttypes.h>

#include "cli/commands.h"

static bool run(const invocation_t *invocation)
{
    task_t *task = invocation->task;
    const size_t arg_count = invocation->arg_count;
    const export_kind_t *kind = arg_count > 0 ? export_kind_find(invocation->args[0]) : nullptr;
    const char *path = arg_count > 1 ? invocation->args[1] : "-";
    const usec_t began = clock_steady();
    export_counts_t counts;

    if (kind == nullptr || arg_count > 2) {
        return FAIL(task, PROBLEM_MALFORMED, "name what to export, and at most one file");
    }
    if (!command_load_settings(invocation) ||
        !(strcmp(path, "-") == 0 ? export_write(task, kind, stdout, &counts)
                                 : export_save(task, kind, path, &counts))) {
        return false;
    }

    fprintf(stderr, "Exported %" PRIu64 " %s of %s in %.1f s.\n", counts.written,
            counts.written == 1 ? "row" : "rows", kind->name,
            (double)(clock_steady() - began) / SECOND);
    if (counts.left_out > 0) {
        fprintf(stderr, "Left out as %s: %" PRIu64 ".\n", kind->unwanted, counts.left_out);
    }
    return true;
}

const command_t export_command = {
    .name = "export",
    .summary = "Writes users, follows, devices or items as CSV that import reads back.",
    .usage = "users|follows|devices|items [FILE]\n"
             "Without a FILE, or with -, it writes to standard output.",
    .takes_args = true,
    .run = run,
};
