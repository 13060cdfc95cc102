#include <signal.h>
#include <stdio.h>

#include "cache/memcached.h"
#include "cache/settings.h"
#include "cli/commands.h"
#include "http/tls.h"
#include "monitor/fleet.h"
#include "push/provider/account.h"
#include "push/provider/probe.h"
#include "store/db.h"
#include "store/migrate.h"
#include "store/replica.h"
#include "store/route.h"

constexpr usec_t MEMCACHED_PATIENCE = 2 * SECOND;
constexpr usec_t MOST_CLOCK_SKEW = SECOND; /* as for the alert */
constexpr usec_t CERTIFICATE_NOTICE = 30 * DAY;

typedef struct {
    bool offline;
} options_t;

/* Each check leaves what it found in `*finding`, or fails with what is wrong. */
typedef bool check_t(task_t *task, const void *subject, const char **finding);

static bool check_mysql(task_t *task, const void *, const char **finding)
{
    uint64_t tables = 0;
    usec_t skew = 0;
    rows_t rows;

    if (!db_select_number(task, &tables,
                          SQL("SELECT COUNT(*) FROM information_schema.tables "
                              "WHERE table_schema = DATABASE() AND table_name = 'migrations'")) ||
        !db_select(task, &rows, SQL("SELECT VERSION()")) || !hosts_clock_skew(task, &skew)) {
        return false;
    }
    if (tables == 0) {
        return FAIL(task, PROBLEM_CONFLICT, "the database has no tables: run `belfry migrate`");
    }
    if (skew > MOST_CLOCK_SKEW) {
        return FAIL(task, PROBLEM_CONFLICT, "its clock and this host's differ by %.1f s",
                    (double)skew / SECOND);
    }
    *finding = rows.cells[0].ptr;
    return migrate_require_done(task);
}

static bool check_replica(task_t *task, const void *address, const char **finding)
{
    *finding = "it keeps up with the primary";
    return replica_examine(task, address);
}

static bool check_analytics(task_t *task, const void *, const char **finding)
{
    task->route = route_for_analytics(clock_steady());
    const bool ok = db_select_number(task, &(uint64_t){}, SQL("SELECT owner FROM devices LIMIT 1"));

    task->route = ROUTE_TO_PRIMARY;
    *finding = "reports and exports can read";
    return ok;
}

static bool check_host(task_t *task, const void *subject, const char **finding)
{
    const host_t *host = subject;

    *finding = str_printf(&task->arena, "release %s runs %s", host->version, host->roles).ptr;
    return fleet_check_host(task, host);
}

static bool check_memcached(task_t *task, const void *address, const char **finding)
{
    memcached_link_t *link = memcached_link_new(address, MEMCACHED_PATIENCE);
    const str_t key = STR("doctor");
    str_t value = {};
    const bool answers = memcached_link_get(link, &task->arena, &key, 1, &value) ||
                         FAIL(task, PROBLEM_UNAVAILABLE, "%s", memcached_link_error(link));

    memcached_link_free(link);
    *finding = "it answers";
    return answers;
}

static bool check_keys(task_t *task, const void *subject, const char **finding)
{
    const provider_t *provider = subject;
    const account_t *account = account_load(task, provider);

    *finding = "its settings and keys are well formed";
    if (account == nullptr || provider->certificate_file == nullptr) {
        return account != nullptr;
    }

    const usec_t left = tls_identity_lifetime(account->tls);

    return left > CERTIFICATE_NOTICE ||
           FAIL(task, PROBLEM_CONFLICT, "its certificate %s: get a new one from Apple",
                left > 0 ? "expires within 30 days" : "has expired");
}

static bool check_vendor(task_t *task, const void *subject, const char **finding)
{
    const provider_t *provider = subject;

    if (!check_keys(task, provider, finding)) {
        return false;
    }

    const verdict_t verdict = probe_provider(task, provider);

    if (verdict.kind == VERDICT_CONFIG) {
        return FAIL(task, PROBLEM_FORBIDDEN, "%s (%s)",
                    verdict.advice != nullptr ? verdict.advice : "refused", verdict.reason.ptr);
    }
    if (verdict.kind == VERDICT_RETRY) {
        return FAIL(task, PROBLEM_UNAVAILABLE, "%s (%s)",
                    verdict.status != 0 ? "the vendor is busy or failing"
                                        : "no answer: check url, ca_file, proxy and the firewall",
                    verdict.reason.ptr);
    }
    *finding = "the vendor takes its credentials";
    return true;
}

/* Returns the number of faults: 0 or 1. */
static size_t report(task_t *task, const char *kind, const char *name, check_t *check,
                     const void *subject)
{
    const char *finding = nullptr;
    const bool ok = check(task, subject, &finding);

    printf("%-6s%s%s: %s\n", ok ? "ok" : "FAULT", kind, name, ok ? finding : task->problem.detail);
    fflush(stdout);
    task->problem.kind = PROBLEM_NONE;
    return !ok;
}

static size_t report_routes(task_t *task)
{
    const addresses_t *replicas = &store_settings.replica_addresses;
    size_t faults = 0;

    for (size_t i = 0; i < replicas->count; i++) {
        faults += report(task, "replica ", replicas->at[i].name, check_replica, &replicas->at[i]);
    }
    return faults + report(task, "analytics", "", check_analytics, nullptr);
}

static bool run(const invocation_t *invocation)
{
    const options_t *options = invocation->options;
    task_t *task = invocation->task;

    if (!command_load_settings(invocation)) {
        return false;
    }
    signal(SIGPIPE, SIG_IGN);
    printf("ok    settings: %s\n", invocation->config);

    size_t faults = report(task, "mysql", "", check_mysql, nullptr);
    hosts_t hosts = {};

    if (faults == 0 && !hosts_list(task, &hosts)) {
        return false;
    }
    if (faults == 0) {
        faults += report_routes(task);
    }
    for (size_t i = 0; i < hosts.count; i++) {
        faults += report(task, "host ", hosts.at[i].name, check_host, &hosts.at[i]);
    }
    for (size_t i = 0; i < cache_settings.servers.count; i++) {
        const char *address = cache_settings.servers.at[i];

        faults += report(task, "memcached ", address, check_memcached, address);
    }
    for (size_t i = 0; i < provider_count(); i++) {
        faults += report(task, "provider.", provider_at(i)->name,
                         options->offline ? check_keys : check_vendor, provider_at(i));
    }
    if (provider_count() == 0) {
        puts("note  no provider is configured, so no push can leave");
    }
    return faults == 0 || FAIL(task, PROBLEM_CONFLICT, "faults found: %zu", faults);
}

static bool on_option(task_t *, void *options, int, const char *)
{
    ((options_t *)options)->offline = true;
    return true;
}

const command_t doctor_command = {
    .name = "doctor",
    .summary = "Checks the settings, MySQL, the hosts, Memcached and each provider.",
    .usage = "[--config FILE] [--offline]\n"
             "  --offline  only read each provider's keys; without it, one push goes to each\n"
             "             vendor, for a token of zeros",
    .options = (const struct option[]){{"offline", no_argument, nullptr, 'o'}, {}},
    .options_size = sizeof(options_t),
    .on_option = on_option,
    .run = run,
};
