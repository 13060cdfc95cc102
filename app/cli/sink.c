#include "sink/sink.h"

#include "cli/commands.h"

typedef struct {
    const char *folder;
    uint16_t port;
    bool quiet;
} options_t;

static bool on_option(task_t *task, void *data, int val, const char *argument)
{
    options_t *options = data;
    uint64_t port = 0;

    if (val == 'd') {
        options->folder = argument;
    } else if (val == 'q') {
        options->quiet = true;
    } else if (str_to_u64(str_from(argument), &port) && port <= UINT16_MAX) {
        options->port = (uint16_t)port;
    } else {
        return FAIL(task, PROBLEM_MALFORMED, "--port needs a number from 0 to 65535");
    }
    return true;
}

static bool run(const invocation_t *invocation)
{
    const options_t *options = invocation->options;

    if (invocation->arg_count > 0) {
        return FAIL(invocation->task, PROBLEM_MALFORMED, "%s is not an option",
                    invocation->args[0]);
    }
    return sink_run(invocation->task, options->folder != NULL ? options->folder : ".belfry-sink",
                    options->port, options->quiet);
}

const command_t sink_command = {
    .name = "sink",
    .summary = "Stands in for the push vendors on loopback, and shows what they receive.",
    .usage = "[--dir DIR] [--port N] [--quiet]\n"
             "  --dir DIR  where it keeps its keys and writes providers.conf (.belfry-sink)\n"
             "  --port N   its port on 127.0.0.1 (a free one)\n"
             "  --quiet    do not print each push",
    .options = (const struct option[]){{"dir", required_argument, NULL, 'd'},
                                       {"port", required_argument, NULL, 'p'},
                                       {"quiet", no_argument, NULL, 'q'},
                                       {0}},
    .options_size = sizeof(options_t),
    .on_option = on_option,
    .run = run,
};
