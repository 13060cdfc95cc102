#include "entity/check.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/commands.h"

static bool on_option(task_t *, void *options, int, const char *)
{
    ((check_run_t *)options)->repair = true;
    return true;
}

static void print_discrepancy(const discrepancy_t *found)
{
    printf("%s %" PRIu64 ": %s is %" PRId64 ", and should be %" PRId64 "\n", found->table,
           found->id, found->column, found->stored, found->right);
}

static bool run(const invocation_t *invocation)
{
    check_run_t *check = invocation->options;

    check->on_discrepancy = print_discrepancy;
    if (!command_open(invocation) || !check_all(invocation->task, check)) {
        return false;
    }

    printf("Rows checked: %" PRIu64 ". Wrong values%s: %" PRIu64 ".\n", check->rows_checked,
           check->repair ? " mended" : "", check->discrepancies);
    return check->repair || check->discrepancies == 0 ||
           FAIL(invocation->task, PROBLEM_CONFLICT, "run it with --repair to mend them");
}

const command_t check_command = {
    .name = "check",
    .summary = "Proves every count and redundant column while the system runs.",
    .usage = "[--config FILE] [--repair]\n"
             "  --repair  mends what is wrong, in the caches too",
    .options = (const struct option[]){{"repair", no_argument, nullptr, 'r'}, {}},
    .options_size = sizeof(check_run_t),
    .on_option = on_option,
    .run = run,
};
