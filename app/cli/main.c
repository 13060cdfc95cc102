#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "config.h"
#include "store/pool.h"
#include "store/replica.h"

constexpr int OPTION_CONFIG = 0;
constexpr int OPTION_HELP = 1;
constexpr int MAX_OPTIONS = 32;

static void print_overview(FILE *to)
{
    fprintf(to, "usage: belfry COMMAND [--config FILE] [--help] ...\n\n");
    for (size_t i = 0; all_commands[i] != nullptr; i++) {
        fprintf(to, "  %-10s %s\n", all_commands[i]->name, all_commands[i]->summary);
    }
}

static void print_usage(FILE *to, const command_t *command)
{
    fprintf(to, "usage: belfry %s %s\n", command->name, command->usage);
}

static const command_t *find_command(const char *name)
{
    for (size_t i = 0; all_commands[i] != nullptr; i++) {
        if (strcmp(all_commands[i]->name, name) == 0) {
            return all_commands[i];
        }
    }
    return nullptr;
}

static bool parse_options(const command_t *command, int argc, char **argv, invocation_t *invocation,
                          bool *wants_help)
{
    struct option options[MAX_OPTIONS] = {{"config", required_argument, nullptr, OPTION_CONFIG},
                                          {"help", no_argument, nullptr, OPTION_HELP}};
    task_t *task = invocation->task;

    for (size_t i = 0; command->options != nullptr && command->options[i].name != nullptr; i++) {
        ENSURE(i + 3 < MAX_OPTIONS);
        options[i + 2] = command->options[i];
    }

    for (int val; (val = getopt_long(argc, argv, ":", options, nullptr)) != -1;) {
        if (val == '?' || val == ':') {
            return FAIL(task, PROBLEM_MALFORMED, "%s %s", argv[optind - 1],
                        val == '?' ? "is not an option of this command" : "needs a value");
        }
        if (val == OPTION_CONFIG) {
            invocation->config = optarg;
        } else if (val == OPTION_HELP) {
            *wants_help = true;
        } else if (!command->on_option(task, invocation->options, val, optarg)) {
            return false;
        }
    }

    invocation->args = argv + optind;
    invocation->arg_count = (size_t)(argc - optind);
    return command->takes_args || invocation->arg_count == 0 ||
           FAIL(task, PROBLEM_MALFORMED, "%s is not an option of this command", argv[optind]);
}

static int run_command(task_t *task, const command_t *command, int argc, char **argv)
{
    invocation_t invocation = {.task = task,
                               .config = getenv("BELFRY_CONFIG"),
                               .options = arena_zeroed(&task->arena, 1, command->options_size)};
    bool wants_help = false;
    const bool parsed = parse_options(command, argc, argv, &invocation, &wants_help);

    if (parsed && wants_help) {
        printf("%s\n\n", command->summary);
        print_usage(stdout, command);
        return EXIT_SUCCESS;
    }
    if (parsed && command->run(&invocation)) {
        return EXIT_SUCCESS;
    }

    fprintf(stderr, "belfry %s: %s\n", command->name, task->problem.detail);
    if (task->problem.kind != PROBLEM_MALFORMED) {
        return EXIT_FAILED;
    }
    print_usage(stderr, command);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    const command_t *command = find_command(name);
    task_t task = {.work = WORK_BULK};

    if (strcmp(name, "--version") == 0) {
        puts(PACKAGE_STRING);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "help") == 0) {
        print_overview(stdout);
        return EXIT_SUCCESS;
    }
    if (command == nullptr) {
        print_overview(stderr);
        return EXIT_USAGE;
    }

    driver_init();
    const int status = run_command(&task, command, argc - 1, argv + 1);

    replicas_close();
    pool_close();
    task_free(&task);
    return status;
}
