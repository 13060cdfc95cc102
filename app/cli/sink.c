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

    if (val == 'd') {
        options->folder = argument;
    } else if (val == 'q') {
        options->quiet = true;
    } else {
        return command_read_port(task, argument, &options->port);
    }
    return true;
}

static bool run(const invocation_t *invocation)
{
    const options_t *options = invocation->options;

    return sink_run(invocation->task, options->folder != nullptr ? options->folder : ".belfry-sink",
                    options->port, options->quiet);
}

const command_t sink_command = {
    .name = "sink",
    .summary = "Stands in for the push vendors on loopback, and shows what they receive.",
    .usage = "[--dir DIR] [--port N] [--quiet]\n"
             "  --dir DIR  where it keeps its keys and writes providers.conf (.belfry-sink)\n"
             "  --port N   its port on 127.0.0.1 (a free one)\n"
             "  --quiet    do not print each push",
    .options = (const struct option[]){{"dir", required_argument, nullptr, 'd'},
                                       {"port", required_argument, nullptr, 'p'},
                                       {"quiet", no_argument, nullptr, 'q'},
                                       {}},
    .options_size = sizeof(options_t),
    .on_option = on_option,
    .run = run,
};
