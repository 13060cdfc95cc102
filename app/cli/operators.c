#include <stdio.h>

#include "admin/audit.h"
#include "admin/operator.h"
#include "admin/session.h"
#include "cli/commands.h"

static bool list(task_t *task)
{
    operator_t *operators = nullptr;
    size_t count = 0;

    if (!operator_list(task, &operators, &count)) {
        return false;
    }
    printf("%-9s %-24s  %s\n", "ROLE", "LAST SIGN-IN", "NAME");
    for (const operator_t *each = operators; each < operators + count; each++) {
        buf_t signed_in = {.arena = &task->arena};

        clock_format(&signed_in, each->signed_in_at);
        printf("%-9s %-24s  %.*s\n", operator_role_names[each->role],
               each->signed_in_at != 0 ? buf_text(&signed_in) : "never", STR_ARG(each->name));
    }
    return true;
}

static bool reset(task_t *task, str_t name)
{
    const str_t password = operator_make_password(task);
    operator_t found = {};

    if (!console_session_open(task) ||
        (!operator_find(task, name, &found) && !task_excuse(task, PROBLEM_NOT_FOUND))) {
        return false;
    }

    const bool known = found.id != 0;

    if (!(known ? operator_set_password(task, found.id, password, 0)
                : operator_create(task, name, ROLE_ADMIN, password))) {
        return false;
    }
    fprintf(stderr, "%s The password cannot be shown again.\n",
            known ? "The operator is signed out everywhere." : "This is a new admin.");
    printf("%s\n", password.ptr);
    return audit_add(task,
                     &(audit_entry_t){.action = known ? "resetOperatorPassword" : "createOperator",
                                      .subject = name,
                                      .status = 201});
}

static bool run(const invocation_t *invocation)
{
    const str_t action = str_from(invocation->arg_count > 0 ? invocation->args[0] : nullptr);
    task_t *task = invocation->task;

    if (str_is(action, "list") && invocation->arg_count == 1) {
        return command_open(invocation) && list(task);
    }
    if (str_is(action, "reset") && invocation->arg_count == 2) {
        return command_open(invocation) && reset(task, str_from(invocation->args[1]));
    }
    return FAIL(task, PROBLEM_MALFORMED, "say list or reset NAME");
}

const command_t operators_command = {
    .name = "operators",
    .summary = "Lists the console's operators, and lets one in again.",
    .usage = "list | reset NAME\n"
             "  reset  prints a new password for NAME, who is made as an admin if unknown",
    .takes_args = true,
    .run = run,
};
