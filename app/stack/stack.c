#include "stack/stack.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/service.h"
#include "http/client.h"
#include "push/provider/settings.h"
#include "stack/backup/restore.h"
#include "stack/config.h"
#include "stack/demo.h"
#include "stack/mariadb.h"
#include "stack/nginx.h"
#include "stack/plan.h"
#include "stack/port.h"
#include "stack/public.h"
#include "stack/public_settings.h"
#include "stack/settings.h"
#include "stack/supervisor.h"
#include "stack/upkeep.h"
#include "store/migrate.h"
#include "store/pool.h"

constexpr usec_t READY_DEADLINE = 30 * SECOND;

/* Children inherit these. Each client takes two of nginx's descriptors and one of a pool's. */
static void set_process_limits(void)
{
    struct rlimit files;

    umask(077);
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/*
 * The user's settings decide which processes run, and those complete the settings. So this first
 * reading may well find something missing, and only the second one is judged.
 */
static bool wants_sink(task_t *task, const site_t *site, const stack_options_t *options)
{
    if (!config_refresh(task, site, options->sections)) {
        task_excuse(task, task->problem.kind);
    }
    return stack_settings.sink == SINK_AUTO
               ? *provider_section.instances == nullptr && public_settings.url == nullptr
               : stack_settings.sink == SINK_YES;
}

static bool prepare(task_t *task, const stack_options_t *options, site_t *site)
{
    set_process_limits();
    site->port = options->port;
    if (!config_adopt(task, options->config, site) ||
        !folder_enter(task, options->dir, &site->folder) || !restore_require_whole(task) ||
        !port_reserve(task, &site->port)) {
        return false;
    }

    site->url = str_printf(&task->arena, "http://127.0.0.1:%u", site->port).ptr;
    return !wants_sink(task, site, options) || port_reserve(task, &site->sink_port);
}

static bool start_stores(task_t *task, supervisor_t *supervisor, site_t *site)
{
    size_t applied = 0;

    if (stack_settings.mysql && folder_has("run/mysql.hold")) {
        return FAIL(task, PROBLEM_CONFLICT, "a stack cannot start while run/mysql.hold exists");
    }
    return (!stack_settings.mysql || mariadb_prepare(task)) &&
           supervisor_start(task, supervisor, STAGE_STORES) && migrate_run(task, &applied) &&
           restore_finish(task) && config_write_env(task, site);
}

static bool has_held_child(task_t *task, const supervisor_t *supervisor)
{
    const child_t *child = supervisor->children;

    while (child != nullptr && !child_is_held(&task->arena, child)) {
        child = child->next;
    }
    return child != nullptr;
}

/* Asks through nginx, as a load balancer would. */
static bool await_pool(task_t *task, supervisor_t *supervisor, const site_t *site, const char *pool)
{
    const usec_t deadline = clock_steady() + READY_DEADLINE;
    const client_request_t request = {
        .url = str_printf(&task->arena, "%s/readyz/%s", site->url, pool).ptr};
    client_reply_t reply;

    while (client_call(task, &request, &reply)) {
        /* A pool that serves hot content is ready without MySQL, but names it as down. */
        if (reply.status == 200 && !str_contains(reply.body, STR("\"mysql\""))) {
            return true;
        }
        if (clock_steady() > deadline) {
            return FAIL(task, PROBLEM_UNAVAILABLE, "the %s pool is not ready: see log/error.log",
                        pool);
        }
        if (!supervisor_pause(task, supervisor)) {
            return false;
        }
    }
    return false;
}

/* With a child held for maintenance, the pools may not get ready until it is released. */
static bool await_pools(task_t *task, supervisor_t *supervisor, const site_t *site)
{
    bool ok = true;

    for (const plan_role_t *role = plan_roles; ok && role->name != nullptr; role++) {
        ok = !role->is_pool || has_held_child(task, supervisor) ||
             await_pool(task, supervisor, site, role->name);
    }
    return ok;
}

static bool start(task_t *task, const stack_options_t *options, site_t *site,
                  supervisor_t *supervisor)
{
    return prepare(task, options, site) && plan_children(task, site, &supervisor->children) &&
           supervisor_start(task, supervisor, STAGE_SINK) &&
           config_refresh(task, site, options->sections) &&
           public_open(task, site, options->demo) &&
           (public_settings.url == nullptr || certificate_open(task, &site->certificate)) &&
           log_start(task, "up", false) && start_stores(task, supervisor, site) &&
           supervisor_start(task, supervisor, STAGE_ROLES) && nginx_write_config(task, site) &&
           supervisor_start(task, supervisor, STAGE_FRONT) && await_pools(task, supervisor, site);
}

static void announce_public(const site_t *site)
{
    if (site->certificate.in_use) {
        printf("The public site is at %s.\n", public_settings.url);
    } else {
        printf("The public site %s opens once there is a certificate in %s.\n", public_settings.url,
               public_settings.certificate_file);
    }
}

static void announce(task_t *task, const stack_options_t *options, const site_t *site)
{
    if (site->sink_port != 0) {
        printf("Pushes go to a stand-in on port %u and reach no phone. Configure a provider to "
               "send real ones.\n",
               site->sink_port);
    } else if (*provider_section.instances == nullptr) {
        printf("No provider is configured, so no push can leave.\n");
    }
    if (public_settings.url != nullptr) {
        announce_public(site);
    }
    printf("The console is at %s/admin/, for the user admin.\n", site->url);
    printf("Its password and the server key are in %s/" SITE_ENV ".\n", site->folder.path);

    /* The stack is of use without its demo, which some settings rule out. */
    if (options->demo && demo_fill(task, site)) {
        demo_suggest(&task->arena, site);
    } else if (options->demo) {
        fprintf(stderr, "The demo failed: %s\n", task->problem.detail);
    }
    printf("ready %s\n", site->url);
}

bool stack_run(task_t *task, const stack_options_t *options)
{
    supervisor_t supervisor = {};
    site_t site = {};

    setvbuf(stdout, nullptr, _IOLBF, 0);
    supervisor_begin();

    const bool started = start(task, options, &site, &supervisor);

    pool_close();
    if (started) {
        announce(task, options, &site);
        service_ready();
        while (supervisor_run(&supervisor, UPKEEP_INTERVAL)) {
            upkeep_run(&supervisor, &site);
        }
    }
    supervisor_stop(&supervisor);
    log_stop();
    return started || supervisor.stopping;
}
