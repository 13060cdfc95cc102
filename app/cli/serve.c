#include "admin/console.h"
#include "api/dispatch.h"
#include "api/hot_set.h"
#include "api/settings.h"
#include "base/host.h"
#include "base/log.h"
#include "base/rate.h"
#include "base/service.h"
#include "cache/cache.h"
#include "cli/commands.h"
#include "entity/roles.h"
#include "http/fastcgi.h"
#include "http/listen.h"
#include "list/inbox.h"
#include "list/ranking.h"
#include "media/roles.h"
#include "monitor/health.h"
#include "monitor/roles.h"
#include "push/roles.h"
#include "store/event.h"
#include "store/migrate.h"
#include "store/pool.h"
#include "store/replica.h"

constexpr usec_t PRUNE_INTERVAL = MINUTE;

typedef struct {
    const char *listen;
} options_t;

typedef struct {
    const char *name;
    pool_kind_t pool; /* or 0 */

    /* A pool's run before and after its requests, or are null. Other roles live in `start`. */
    bool (*start)(task_t *task);
    void (*stop)(task_t *task);
} role_t;

static bool run_pool(task_t *task, const role_t *role, const invocation_t *invocation)
{
    const options_t *options = invocation->options;
    const char *address =
        str_from(options->listen).len > 0
            ? options->listen
            : str_printf(&task->arena, "%s/%s.sock", host_settings.run_dir, invocation->args[0])
                  .ptr;

    if (!rate_open(task) || !entity_start_pool(task) ||
        (role->start != nullptr && !role->start(task))) {
        return false;
    }

    const bool has_hot_routes = role->pool & (POOL_LIST | POOL_ENTITY);
    const int listener = listen_on(task, address);

    if (listener < 0 || !health_start(task, (size_t)__builtin_ctz(role->pool), has_hot_routes)) {
        return false;
    }

    if (has_hot_routes) {
        hot_set_start();
    }
    dispatch_open(role->pool);
    fastcgi_start(listener, &api_settings.peers, (size_t)api_settings.threads,
                  role->pool == POOL_ADMIN ? console_request : dispatch_request);
    service_wait();
    fastcgi_drain();
    if (role->stop != nullptr) {
        role->stop(task);
    }
    return true;
}

static bool run_worker(task_t *)
{
    service_add_duty(&(duty_t){.name = "prune_events",
                               .work = WORK_BULK,
                               .interval = PRUNE_INTERVAL,
                               .step = event_prune});
    service_add_duty(&(duty_t){.name = "prune_receipts",
                               .work = WORK_BULK,
                               .interval = PRUNE_INTERVAL,
                               .step = txn_prune_receipts});
    entity_start_worker();
    inbox_start_worker();
    ranking_start_worker();
    push_start_worker();
    media_start_worker();
    service_wait();
    return true;
}

static const role_t roles[] = {
    {.name = "list", .pool = POOL_LIST},
    {.name = "entity", .pool = POOL_ENTITY, .start = media_start_pool, .stop = media_stop_pool},
    {.name = "push", .pool = POOL_PUSH},
    {.name = "admin", .pool = POOL_ADMIN, .start = console_open},
    {.name = "sender", .start = push_run_sender},
    {.name = "worker", .start = run_worker},
    {.name = "transcoder", .start = media_run_transcoder},
};

/* Takes ROLE, or ROLE.N for a further copy. */
static const role_t *find_role(str_t copy)
{
    const bool is_numbered = str_contains(copy, STR("."));
    const str_t name = str_cut(&copy, '.');

    if (is_numbered && !str_to_u64(copy, &(uint64_t){})) {
        return nullptr;
    }
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        if (str_is(name, roles[i].name)) {
            return &roles[i];
        }
    }
    return nullptr;
}

/* A role starts without MySQL, so only a database that is known to be behind stops it. */
static bool check_schema(task_t *task)
{
    return migrate_require_done(task) ||
           (task->problem.kind != PROBLEM_CONFLICT && task_excuse(task, task->problem.kind));
}

static bool run(const invocation_t *invocation)
{
    task_t *task = invocation->task;
    const role_t *role =
        invocation->arg_count == 1 ? find_role(str_from(invocation->args[0])) : nullptr;

    if (role == nullptr) {
        return FAIL(task, PROBLEM_MALFORMED, "name one role");
    }

    service_begin();
    if (!command_open(invocation) || !log_start(task, role->name, role->pool != 0) ||
        !monitor_start(task, role->name)) {
        return false;
    }

    pool_watch();
    replicas_watch();
    cache_watch();
    const bool ok = check_schema(task) &&
                    (role->pool != 0 ? run_pool(task, role, invocation) : role->start(task));

    service_end();
    monitor_stop();
    log_stop();
    return ok;
}

static bool on_option(task_t *, void *options, int, const char *argument)
{
    ((options_t *)options)->listen = argument;
    return true;
}

const command_t serve_command = {
    .name = "serve",
    .summary = "Runs one role until SIGINT or SIGTERM.",
    .usage = "ROLE[.N] [--config FILE] [--listen ADDRESS]\n"
             "  ROLE      list, entity, push, admin, sender, worker or transcoder\n"
             "  .N        numbers a further copy on this host, as in list.2\n"
             "  --listen  for a pool: a socket path or IP:PORT (see [api] peers);\n"
             "            by default ROLE.sock or ROLE.N.sock in run_dir",
    .options = (const struct option[]){{"listen", required_argument, nullptr, 'l'}, {}},
    .options_size = sizeof(options_t),
    .on_option = on_option,
    .takes_args = true,
    .run = run,
};
