#include "push/submit.h"

#include "push/audience/estimate.h"
#include "push/job/enqueue.h"
#include "push/zone.h"
#include "store/combiner.h"
#include "store/id.h"

/* An urgent push waits for its estimate, so that is brief. */
constexpr usec_t ESTIMATE_PATIENCE = 20 * MILLISECOND;

/*
 * A job's id is in its payload, so all have one length, and a message that fits once always does.
 * Ids are unique by their low bits alone.
 */
constexpr uint64_t SIXTEEN_DIGITS = (uint64_t)1 << 52;

constexpr int SMALL_LIST = 100; /* a longer one would hold up those who share its transaction */

static const category_t *category_for(const push_draft_t *draft)
{
    const bool personal = audience_is_list(&draft->audience) || draft->message->silent.flag;

    return draft->category != nullptr
               ? draft->category
               : category_find(personal ? STR("transactional") : STR("campaign"));
}

static job_t job_for(arena_t *arena, const push_draft_t *draft, uint64_t id, usec_t now)
{
    const usec_t wanted =
        draft->local_time != 0 ? draft->local_time - ZONE_MOST_AHEAD : draft->send_at;
    const origin_t asked = audience_is_list(&draft->audience) ? ORIGIN_DIRECT : ORIGIN_BROADCAST;
    buf_t message = {.arena = arena};

    message_emit(&message, nullptr, draft->message);
    return (job_t){.id = id,
                   .origin = draft->cause != 0 ? ORIGIN_AUTOMATIC : asked,
                   .created_at = now,
                   .label = draft->label,
                   .lane = draft->lane,
                   .category = str_from(category_for(draft)->name),
                   .audience = draft->audience,
                   .filter = filter_json(arena, draft->audience.filter),
                   .message = buf_str(&message),
                   .verbatim = draft->verbatim,
                   .due_at = MAX(wanted, now),
                   .local_time = draft->local_time,
                   .ttl = draft->ttl != 0 ? draft->ttl : PUSH_DEFAULT_TTL,
                   .rate = draft->rate,
                   .progress.job = id};
}

static bool check_not_over(task_t *task, const push_draft_t *draft)
{
    const job_t *job = &draft->job;
    const char *field = draft->local_time != 0 ? "local_time" : "send_at";
    const usec_t over_at = draft->send_at != 0 ? draft->send_at + job->ttl : job_expires_at(job);

    return over_at > job->created_at ||
           FAIL_FIELD(task, PROBLEM_INVALID_FIELD, field,
                      "%s is so far in the past that the push has already expired", field);
}

static bool prepare(task_t *task, push_draft_t *draft, uint64_t id, usec_t now)
{
    job_t *job = &draft->job;
    const audience_t *audience = &draft->audience;
    estimate_t estimate = {.devices = audience->listed};

    /* Listed devices have just been looked up. */
    const bool counted = audience->kind == AUDIENCE_DEVICES && audience->filter == nullptr;

    *job = job_for(&task->arena, draft, id, now);

    const envelope_t envelope = {id, now + job->ttl, job->verbatim};

    draft->refused = !check_not_over(task, draft) ||
                     !message_check(task, draft->message, &envelope, job->audience.provider);
    if (draft->refused ||
        (!counted && !enqueue_estimates(job) &&
         !estimate_audience(task, &job->audience, job->due_at, ESTIMATE_PATIENCE, &estimate))) {
        return false;
    }
    job->estimated = estimate.devices;
    return true;
}

/* One caller's pushes. */
typedef struct {
    const once_t *once;
    const audience_spec_t *spec; /* of a lone job whose users are yet to be found; or null */
    unknown_t *unknown;
    enqueued_t *jobs;
    ids_t ids;
    ids_t made; /* other ids, if its idempotency key was used before */
} order_t;

/* What it leaves in the task's arena is not needed after the transaction. */
static bool find_named_users(task_t *task, void *const *orders, size_t count)
{
    names_t names = audience_names_new(task);

    for (size_t i = 0; i < count; i++) {
        const order_t *order = orders[i];

        if (order->spec != nullptr) {
            audience_names_add(&names, order->spec);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const order_t *order = orders[i];
        unknown_t unknown;

        if (order->spec == nullptr) {
            continue;
        }
        if (!audience_from_names(&names, "audience", order->spec, &order->jobs->job->audience,
                                 &unknown)) {
            return false;
        }
        memcpy(order->unknown->at, unknown.at, unknown.count * sizeof(*unknown.at));
        order->unknown->count = unknown.count;
    }
    return true;
}

static bool write_one(task_t *task, void *arg)
{
    order_t *order = arg;

    order->made = order->ids;
    return find_named_users(task, &arg, 1) && enqueue_jobs(task, order->jobs, order->ids.count);
}

/* Each of these orders has one job. */
static bool write_many(task_t *task, void *const *orders, size_t count)
{
    enqueued_t jobs[COMBINER_MAX_BATCH];
    const once_t *once[COMBINER_MAX_BATCH];
    uint64_t made[COMBINER_MAX_BATCH];

    for (size_t i = 0; i < count; i++) {
        order_t *order = orders[i];

        order->made = order->ids;
        jobs[i] = order->jobs[0];
        once[i] = order->once;
        made[i] = order->ids.at[0];
    }
    if (!find_named_users(task, orders, count) || !enqueue_jobs(task, jobs, count)) {
        return false;
    }
    txn_queue_receipts(task, once, made, count);
    return true;
}

/* A key that was used before fails a shared transaction, and is then found by its caller alone. */
static bool write_order(task_t *task, order_t *order)
{
    static combiner_t combiner = COMBINER(.body = write_many);
    const bool small = order->ids.count == 1 && order->jobs[0].job->audience.listed <= SMALL_LIST;

    if (small && task->txn == nullptr) {
        if (combiner_run(task, &combiner, order)) {
            return true;
        }
        if (task->problem.kind == PROBLEM_UNAVAILABLE) {
            return false;
        }
        task->problem.kind = PROBLEM_NONE;
    }
    return txn_once(task, write_one, order, &order->made);
}

static bool recall(task_t *task, push_draft_t *drafts, ids_t made)
{
    jobs_t jobs;

    if (!job_load_all(task, made, &jobs)) {
        return false;
    }
    for (size_t i = 0; i < made.count; i++) {
        const job_t *job = job_among(jobs, made.at[i]);

        if (job == nullptr) {
            return FAIL(task, PROBLEM_EXPIRED, "the push that this key made is no longer kept");
        }
        drafts[i].job = *job;
    }
    return true;
}

static bool submit(task_t *task, order_t order, push_draft_t *drafts, size_t count)
{
    const usec_t now = clock_now();
    uint64_t first = 0;

    if (count == 0 || !id_reserve(task, count, &first)) {
        return count == 0;
    }

    first |= SIXTEEN_DIGITS;
    order.once = task->once;
    order.jobs = ARENA_NEW(&task->arena, enqueued_t, count);
    for (size_t i = 0; i < count; i++) {
        if (!prepare(task, &drafts[i], first + i, now)) {
            return false;
        }
        order.jobs[i] = (enqueued_t){&drafts[i].job, drafts[i].cause};
        ids_add(&task->arena, &order.ids, first + i);
    }

    if (!write_order(task, &order)) {
        return false;
    }
    if (order.made.count != count) {
        return FAIL(task, PROBLEM_KEY_REUSED, "this key was used for a different request");
    }
    return order.made.at[0] == first || recall(task, drafts, order.made);
}

bool push_submit(task_t *task, push_draft_t *drafts, size_t count)
{
    return submit(task, (order_t){}, drafts, count);
}

bool push_is_to_few_users(const audience_spec_t *spec)
{
    return spec->users.given && spec->users.count <= ENQUEUE_FEW_USERS && !spec->filter.given;
}

bool push_submit_to_few_users(task_t *task, push_draft_t *draft, const audience_spec_t *spec,
                              unknown_t *unknown)
{
    draft->audience = (audience_t){.kind = AUDIENCE_USERS};
    *unknown = (unknown_t){.at = ARENA_NEW(&task->arena, str_t, spec->users.count)};
    return audience_spec_check(task, "audience", spec) &&
           submit(task, (order_t){.spec = spec, .unknown = unknown}, draft, 1);
}
