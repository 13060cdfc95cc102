#include "monitor/watch.h"

#include "base/host.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/service.h"
#include "monitor/board.h"
#include "monitor/census.h"
#include "monitor/fleet.h"
#include "monitor/front.h"
#include "monitor/machine.h"
#include "monitor/queues.h"
#include "monitor/vitals.h"
#include "monitor/webhook.h"
#include "store/pool.h"

constexpr usec_t POLL_INTERVAL = 250 * MILLISECOND;

/* After this, another process takes over a delivery from one that died or froze in it. */
constexpr usec_t DELIVERY_LEASE = WEBHOOK_TIMEOUT + SECOND;

constexpr int MAX_BACKOFF = 5;             /* doublings of a second */
constexpr int OUTBOXES = 8 * MAX_WEBHOOKS; /* renamed webhooks leave theirs behind */

/* How far one webhook has got. */
typedef struct {
    _Atomic uint64_t name_hash;
    _Atomic uint64_t delivered; /* notices */
    _Atomic uint32_t failures;  /* in a row */
    turn_t turn;
} outbox_t;

static struct {
    turn_t judging;
    turn_t measuring_machine;
    turn_t measuring_queues;
    _Atomic usec_t nginx_due_by;
    outbox_t outboxes[OUTBOXES];
    _Atomic uint64_t notice_count; /* as on the board, but cheap to poll */
    board_t board;
    alerts_t copies[BOARD_COPIES];
} *shared;

alerts_t *watch_alerts(arena_t *arena)
{
    alerts_t *state = arena_alloc(arena, sizeof(*state));

    board_read(&shared->board, shared->copies, state, sizeof(*state));
    return state;
}

static void set_gauges(const alerts_t *state)
{
    role_state_t roles[CENSUS_ROLES];

    census_take(roles);
    for (const role_state_t *role = roles; role < roles + CENSUS_ROLES; role++) {
        metric_set(METRIC_PROCESSES, LABELS(role->name), role->running);
    }

    for (const settings_instance_t *rule = alert_rules; rule != nullptr; rule = rule->next) {
        int64_t firing = 0;

        for (const alert_t *alert = state->alerts; alert < state->alerts + MAX_ALERTS; alert++) {
            firing += alert->firing && strcmp(alert->notice.name, rule->name) == 0;
        }
        metric_set(METRIC_ALERTS, LABELS(rule->name), firing);
    }
}

static void log_notices(arena_t *arena, const alerts_t *state, uint64_t first)
{
    for (uint64_t number = first; number < state->notice_count; number++) {
        const notice_t *notice = &state->notices[number % MAX_NOTICES];
        const str_t message = notice_message(arena, notice);

        if (notice->ended_at == 0) {
            log_error("alert_firing", "%s: %.*s", notice->name, STR_ARG(message));
        } else {
            log_notice("alert_resolved", "%s: %.*s", notice->name, STR_ARG(message));
        }
    }
}

/* This waits for nothing. What may wait is measured in another thread. */
static bool judge(task_t *task, const void *, bool *)
{
    if (!turn_take(&shared->judging, SECOND)) {
        return true;
    }

    vitals_sample(task);

    const readings_t readings = figures_read(&task->arena);
    alerts_t *state = watch_alerts(&task->arena);
    const uint64_t first_new = state->notice_count;

    alerts_judge(state, alert_rules, readings, (moment_t){clock_steady(), clock_now()});
    board_post(&shared->board, shared->copies, state, sizeof(*state));
    shared->notice_count = state->notice_count;

    set_gauges(state);
    log_notices(&task->arena, state, first_new);
    return true;
}

static bool measure(task_t *task, const void *, bool *)
{
    if (turn_take(&shared->measuring_machine, SECOND)) {
        if (monitor_settings.nginx != nullptr) {
            front_probe(monitor_settings.nginx, &shared->nginx_due_by);
        }
        machine_measure();
    }
    return !pool_is_available() ||
           !turn_take(&shared->measuring_queues, monitor_settings.queue_interval) ||
           (queues_measure(task) && fleet_measure(task));
}

/* A webhook that is new to the host starts with the next notice. */
static outbox_t *outbox_of(const char *name)
{
    const uint64_t hash = str_hash(str_from(name), 0);

    for (outbox_t *outbox = shared->outboxes; outbox < shared->outboxes + OUTBOXES; outbox++) {
        uint64_t found = 0;

        if (outbox->name_hash == 0 &&
            atomic_compare_exchange_strong(&outbox->name_hash, &found, hash)) {
            outbox->delivered = shared->notice_count;
        }
        if (outbox->name_hash == hash) {
            return outbox;
        }
    }
    return nullptr;
}

/* Sends what fits one message, from number `*next` on, and moves that past it. */
static bool send_notices(task_t *task, const webhook_t *webhook, uint64_t *next)
{
    const alerts_t *state = watch_alerts(&task->arena);
    const uint64_t end = state->notice_count;
    notice_t notices[WEBHOOK_MAX_NOTICES];
    size_t count = 0;

    *next = MIN(MAX(*next, end - MIN(end, MAX_NOTICES)), end);
    for (; *next < end && count < WEBHOOK_MAX_NOTICES; ++*next) {
        notices[count] = state->notices[*next % MAX_NOTICES];
        count += notices[count].severity >= webhook->severity;
    }
    return count == 0 || webhook_send(task, webhook, notices, count);
}

static bool deliver(task_t *task, const void *arg, bool *)
{
    const settings_instance_t *instance = arg;
    const webhook_t *webhook = instance->values;
    outbox_t *outbox = outbox_of(instance->name);

    if (outbox->delivered == shared->notice_count || !turn_take(&outbox->turn, DELIVERY_LEASE)) {
        return true;
    }
    turn_put_off(&outbox->turn, DELIVERY_LEASE);

    uint64_t next = outbox->delivered;

    if (send_notices(task, webhook, &next)) {
        outbox->delivered = next;
        outbox->failures = 0;
        turn_put_off(&outbox->turn, webhook->interval);
        return true;
    }

    turn_put_off(&outbox->turn,
                 MAX(webhook->interval, SECOND << MIN(outbox->failures++, MAX_BACKOFF)));
    metric_add(METRIC_WEBHOOK_FAILURES, LABELS(instance->name), 1);
    return FAIL(task, PROBLEM_UNAVAILABLE, "[webhook.%s] did not take an alert: %s", instance->name,
                task->problem.detail);
}

bool watch_start(task_t *task)
{
    shared = host_share(task, "watch", sizeof(*shared), nullptr);
    if (shared == nullptr) {
        return false;
    }

    /* Each webhook has a thread, so that a slow one holds up no other. */
    for (const settings_instance_t *each = webhooks; each != nullptr; each = each->next) {
        if (outbox_of(each->name) == nullptr) {
            return FAIL(task, PROBLEM_LIMIT_REACHED,
                        "webhooks have had too many names: stop every role of this host once");
        }
        metric_declare(METRIC_WEBHOOK_FAILURES, LABELS(each->name));
        service_add_duty(
            &(duty_t){.name = "webhook", .interval = POLL_INTERVAL, .step = deliver, .arg = each});
    }

    service_add_duty(&(duty_t){.name = "judge", .interval = POLL_INTERVAL, .step = judge});
    service_add_duty(&(duty_t){
        .name = "measure", .work = WORK_CONTROL, .interval = POLL_INTERVAL, .step = measure});
    return true;
}
