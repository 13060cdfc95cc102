#include "stack/public.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "stack/port.h"
#include "stack/public_settings.h"

static bool check_fitness(task_t *task, const site_t *site, bool wants_demo)
{
    if (geteuid() == 0) {
        return FAIL(task, PROBLEM_FORBIDDEN,
                    "a public site does not run as root: use belfry.service, or a plain user");
    }
    if (wants_demo) {
        return FAIL(task, PROBLEM_CONFLICT,
                    "a public site takes no demo: run `belfry up` without --demo");
    }
    return !folder_has(SITE_DEMO_MARK) ||
           FAIL(task, PROBLEM_CONFLICT,
                "%s holds the demo's users and posts: use another folder for a public site, or "
                "remove " SITE_DEMO_MARK " in it to publish them",
                site->folder.path);
}

static bool listen_on_all(task_t *task, setting_list_t addresses, sockets_t *sockets)
{
    for (size_t i = 0; i < addresses.count; i++) {
        if (!port_listen(task, addresses.at[i], &sockets->at[sockets->count++])) {
            return false;
        }
    }
    return true;
}

/* The right to take ports below 1024 has done its job, and no child is to inherit it. */
static bool drop_capabilities(task_t *task)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

    return geteuid() == 0 || syscall(SYS_capset, &header, none) == 0 ||
           FAIL(task, PROBLEM_INTERNAL, "cannot give up capabilities: %s", strerror(errno));
}

bool public_open(task_t *task, site_t *site, bool wants_demo)
{
    const public_settings_t *settings = &public_settings;
    sockets_t *sockets = &site->public_sockets;

    sockets->at =
        ARENA_NEW(&task->arena, int, settings->listen.count + settings->listen_http.count);
    return (settings->url == nullptr || check_fitness(task, site, wants_demo)) &&
           listen_on_all(task, settings->listen, sockets) &&
           listen_on_all(task, settings->listen_http, sockets) && drop_capabilities(task);
}
