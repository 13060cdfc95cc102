#include "stack/plan.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "stack/mariadb.h"
#include "stack/settings.h"

const plan_role_t plan_roles[] = {
    {"list", &stack_settings.copies, .is_pool = true},
    {"entity", &stack_settings.copies, .is_pool = true},
    {"push", &stack_settings.copies, .is_pool = true},
    {"admin", &stack_settings.admins, .is_pool = true},
    {"sender", &stack_settings.senders, .is_pool = false},
    {"worker", &stack_settings.workers, .is_pool = false},
    {"transcoder", &stack_settings.transcoders, .is_pool = false},
    {},
};

typedef struct {
    task_t *task;
    arena_t *arena;
    const site_t *site;
    const char *belfry; /* this program */
    child_t **end;      /* of the list so far */
} plan_t;

const char *plan_copy_name(arena_t *arena, const char *name, int64_t copy)
{
    return copy == 1 ? name : str_printf(arena, "%s.%" PRId64, name, copy).ptr;
}

static void add(plan_t *plan, child_t child)
{
    child_t *added = arena_copy(plan->arena, &child, sizeof(child));

    *plan->end = added;
    plan->end = &added->next;
}

static bool add_mysql(plan_t *plan)
{
    child_t server;

    if (!mariadb_describe(plan->task, plan->site, &server)) {
        return false;
    }
    add(plan, server);
    return true;
}

/* It has nothing to save, and would take a second over SIGTERM. */
static bool add_memcached(plan_t *plan, int64_t copy)
{
    const char *program = child_find_program(plan->task, "memcached", "memcached");
    const char *name = plan_copy_name(plan->arena, "memcached", copy);
    const char *socket = str_printf(plan->arena, "run/%s.sock", name).ptr;
    const char *megabytes =
        str_printf(plan->arena, "%zu", (size_t)stack_settings.memcached_memory / MIB).ptr;

    add(plan, (child_t){.name = name,
                        .stage = STAGE_STORES,
                        .socket = socket,
                        .stop_signal = SIGKILL,
                        .argv = {program, "-s", socket, "-m", megabytes, "-t", "2",
                                 geteuid() == 0 ? "--user=root" : nullptr}});
    return program != nullptr;
}

static void add_sink(plan_t *plan)
{
    const uint16_t port = plan->site->sink_port;

    add(plan, (child_t){.name = "sink",
                        .stage = STAGE_SINK,
                        .port = port,
                        .argv = {plan->belfry, "sink", "--dir", SITE_SINK, "--port",
                                 str_printf(plan->arena, "%u", port).ptr}});
}

static void add_role(plan_t *plan, const plan_role_t *role, int64_t copy)
{
    const char *name = plan_copy_name(plan->arena, role->name, copy);
    const char *socket = role->is_pool ? str_printf(plan->arena, "run/%s.sock", name).ptr : nullptr;
    const char *config = str_printf(plan->arena, "%s/" SITE_CONFIG, plan->site->folder.path).ptr;

    add(plan, (child_t){.name = name,
                        .stage = STAGE_ROLES,
                        .socket = socket,
                        .argv = {plan->belfry, "serve", role->name, "--config", config,
                                 role->is_pool ? "--listen" : nullptr, socket}});
}

/* A master that is killed outright would leave its workers behind. */
static bool add_nginx(plan_t *plan)
{
    const char *program = child_find_program(plan->task, "nginx", "nginx");

    add(plan, (child_t){.name = "nginx",
                        .stage = STAGE_FRONT,
                        .port = plan->site->port,
                        .stop_signal = SIGQUIT,
                        .grace = 10 * SECOND,
                        .orphan_signal = SIGTERM,
                        .inherits = &plan->site->public_sockets,
                        .argv = {program, "-p", "./", "-c", SITE_NGINX_CONFIG, "-e", "stderr"}});
    return program != nullptr;
}

bool plan_children(task_t *task, const site_t *site, child_t **children)
{
    char *belfry = arena_zeroed(&task->arena, PATH_MAX, 1);
    plan_t plan = {task, &task->arena, site, belfry, children};

    if (readlink("/proc/self/exe", belfry, PATH_MAX - 1) < 0) {
        return FAIL(task, PROBLEM_INTERNAL, "cannot find this program: %s", strerror(errno));
    }

    bool ok = !stack_settings.mysql || add_mysql(&plan);

    for (int64_t copy = 1; ok && copy <= stack_settings.memcached_nodes; copy++) {
        ok = add_memcached(&plan, copy);
    }
    if (site->sink_port != 0) {
        add_sink(&plan);
    }
    for (const plan_role_t *role = plan_roles; role->name != nullptr; role++) {
        for (int64_t copy = 1; copy <= *role->copies; copy++) {
            add_role(&plan, role, copy);
        }
    }
    return ok && add_nginx(&plan);
}
