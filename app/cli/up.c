#include "cli/commands.h"
#include "cli/sections.h"
#include "stack/site.h"
#include "stack/stack.h"

constexpr int DEFAULT_PORT = 8080;

typedef struct {
    stack_options_t stack;
    bool port_given;
} up_options_t;

static bool on_option(task_t *task, void *data, int val, const char *argument)
{
    up_options_t *options = data;

    if (val == 'd') {
        options->stack.dir = argument;
    } else if (val == 'D') {
        options->stack.demo = true;
    } else {
        options->port_given = true;
        return command_read_port(task, argument, &options->stack.port);
    }
    return true;
}

static bool run(const invocation_t *invocation)
{
    const up_options_t *options = invocation->options;
    stack_options_t stack = options->stack;

    stack.config = invocation->config;
    stack.dir = stack.dir != nullptr ? stack.dir : SITE_DEFAULT_DIR;
    stack.port = options->port_given ? stack.port : DEFAULT_PORT;
    stack.sections = all_sections;
    return stack_run(invocation->task, &stack);
}

const command_t up_command = {
    .name = "up",
    .summary = "Runs a private stack in the foreground: MariaDB, Memcached, nginx and every role.",
    .usage = "[--dir DIR] [--port N] [--config FILE] [--demo]\n"
             "  --dir DIR      holds the data, logs and secrets (" SITE_DEFAULT_DIR ")\n"
             "  --port N       on 127.0.0.1 (8080); 0 picks a free one\n"
             "  --config FILE  adds to and overrides the generated settings\n"
             "  --demo         fills a small world once, and shows a post being pushed",
    .options = (const struct option[]){{"dir", required_argument, nullptr, 'd'},
                                       {"port", required_argument, nullptr, 'p'},
                                       {"demo", no_argument, nullptr, 'D'},
                                       {}},
    .options_size = sizeof(up_options_t),
    .on_option = on_option,
    .run = run,
};
