#include "push/job/view.h"

#include "base/emit.h"
#include "push/job/slice.h"

constexpr int MAX_WAITING_SHOWN = 50;

typedef enum {
    STATE_SCHEDULED,
    STATE_QUEUED,
    STATE_RUNNING,
    STATE_PAUSED,
    STATE_DONE,
    STATE_CANCELLED,
} state_t;

static const char *const state_names[] = {
    "scheduled", "queued", "running", "paused", "done", "cancelled", nullptr,
};

static const shape_t counts_shape = {
    .name = "PushCounts",
    .parts = {(const field_t[]){
        {FIELD_NAMED("audience", INT), .doc = "The devices found so far: the sum of the others."},
        {FIELD_NAMED("pending", INT)},
        {FIELD_NAMED("accepted", INT), .doc = "By the vendor, which is not yet delivery."},
        {FIELD_NAMED("disabled", INT), .doc = "By the switch, an opt-out, a mute or a block."},
        {FIELD_NAMED("capped", INT)},
        {FIELD_NAMED("dead_token", INT)},
        {FIELD_NAMED("expired", INT)},
        {FIELD_NAMED("cancelled", INT)},
        {FIELD_NAMED("failed", INT)},
        {},
    }},
};

static const shape_t audience_shape = {
    .parts = {(const field_t[]){
        {FIELD_NAMED("kind", CHOICE), .choices = audience_kind_names},
        {FIELD_NAMED("listed", INT), .flags = FIELD_OPTIONAL, .doc = "The length of a list."},
        {FIELD_NAMED("followers_of", ID), .flags = FIELD_OPTIONAL},
        {FIELD_NAMED("group", ID), .flags = FIELD_OPTIONAL},
        {FIELD_NAMED("topic", TEXT), .flags = FIELD_OPTIONAL},
        {FIELD_NAMED("filter", JSON), .flags = FIELD_OPTIONAL},
        {},
    }},
};

const field_t job_fields[] = {
    {FIELD_NAMED("id", ID)},
    {FIELD_NAMED("state", CHOICE), .choices = state_names},
    {FIELD_NAMED("origin", CHOICE), .choices = origin_names},
    {FIELD_NAMED("label", TEXT), .flags = FIELD_NULLABLE},
    {FIELD_NAMED("lane", CHOICE), .choices = lane_names},
    {FIELD_NAMED("category", TEXT)},
    {FIELD_NAMED("audience", OBJECT), .shape = &audience_shape},
    {FIELD_NAMED("message", JSON)},
    {FIELD_NAMED("ttl", INT)},
    {FIELD_NAMED("rate", INT), .flags = FIELD_OPTIONAL},
    {FIELD_NAMED("local_time", TEXT), .flags = FIELD_OPTIONAL},
    {FIELD_NAMED("created_at", TIME)},
    {FIELD_NAMED("due_at", TIME), .doc = "For a local time, when it comes on the first clock."},
    {FIELD_NAMED("started_at", TIME), .flags = FIELD_NULLABLE},
    {FIELD_NAMED("finished_at", TIME), .flags = FIELD_NULLABLE,
     .doc = "When every device had its outcome."},
    {FIELD_NAMED("estimated", INT), .doc = "The audience's devices, as judged at acceptance."},
    {FIELD_NAMED("counts", OBJECT), .shape = &counts_shape},
    {FIELD_NAMED("delivered", INT), .doc = "Devices whose vendor confirmed delivery. Few do."},
    {FIELD_NAMED("opened", INT), .doc = "Devices that reported an open."},
    {},
};

static state_t state_of(const job_t *job, const progress_t *progress)
{
    if (progress->control == CONTROL_CANCELLED) {
        return STATE_CANCELLED;
    }
    if (progress->finished_at != 0) {
        return STATE_DONE;
    }
    if (progress->control == CONTROL_PAUSED) {
        return STATE_PAUSED;
    }
    if (progress->started_at != 0) {
        return STATE_RUNNING;
    }
    return job->due_at > clock_now() ? STATE_SCHEDULED : STATE_QUEUED;
}

static void emit_status(buf_t *out, const job_t *job, const progress_t *progress)
{
    int64_t audience = 0;

    emit_id(out, "id", job->id);
    emit_text(out, "state", state_names[state_of(job, progress)]);
    emit_text(out, "origin", origin_names[job->origin]);
    emit_str_or_null(out, "label", job->label);
    emit_str(out, "category", job->category);
    emit_open(out, "counts", '{');
    for (size_t outcome = 0; outcome < OUTCOMES_COUNTED; outcome++) {
        audience += progress->counts[outcome];
        emit_int(out, outcome_names[outcome], progress->counts[outcome]);
    }
    emit_int(out, "audience", audience);
    emit_close(out, '}');
    emit_time(out, "finished_at", progress->finished_at);
}

static void emit_audience(buf_t *out, const job_t *job)
{
    const audience_t *audience = &job->audience;

    emit_open(out, "audience", '{');
    emit_text(out, "kind", audience_kind_names[audience->kind]);
    if (audience_is_list(audience)) {
        emit_int(out, "listed", (int64_t)audience->listed);
    } else if (audience->kind == AUDIENCE_TOPIC) {
        emit_str(out, "topic", audience->topic);
    } else if (audience->source != 0) {
        emit_id(out, audience_kind_names[audience->kind], audience->source);
    }
    if (audience->also_group != 0) {
        emit_id(out, "group", audience->also_group);
    }
    if (job->filter.len > 0) {
        emit_raw(out, "filter", job->filter);
    }
    emit_close(out, '}');
}

void job_emit_members(buf_t *out, const job_t *job)
{
    emit_status(out, job, &job->progress);
    emit_int(out, "estimated", (int64_t)job->estimated);
    emit_int(out, "delivered", (int64_t)job->delivered);
    emit_int(out, "opened", (int64_t)job->opened);
    emit_text(out, "lane", lane_names[job->lane]);
    emit_audience(out, job);
    emit_raw(out, "message", job->message);
    emit_int(out, "ttl", job->ttl / SECOND);
    if (job->rate != 0) {
        emit_int(out, "rate", job->rate);
    }
    if (job->local_time != 0) {
        emit_raw(out, "local_time", STR("\""));
        clock_format(out, job->local_time);
        out->len -= sizeof(".000Z") - 1;
        buf_add_char(out, '"');
    }
    emit_time(out, "created_at", job->created_at);
    emit_time(out, "due_at", job->due_at);
    emit_time(out, "started_at", job->progress.started_at);
}

void job_emit_finished(buf_t *out, const job_t *job, const progress_t *progress)
{
    emit_open(out, nullptr, '{');
    emit_text(out, "type", "push.finished");
    emit_status(out, job, progress);
    emit_close(out, '}');
}

const shape_t job_waiting_shape = {
    .parts = {(const field_t[]){
        {FIELD_NAMED("reason", CHOICE), .choices = reason_codes},
        {FIELD_NAMED("provider", TEXT), .flags = FIELD_NULLABLE},
        {FIELD_NAMED("vendor_reply", TEXT), .flags = FIELD_NULLABLE},
        {FIELD_NAMED("devices", INT)},
        {FIELD_NAMED("until", TIME), .doc = "When the first of them may next be tried."},
        {},
    }},
};

bool job_emit_waiting(task_t *task, buf_t *out, const char *key, const job_t *job)
{
    rows_t rows = {};

    if (job->progress.counts[OUTCOME_PENDING] > 0 &&
        !db_select(task, &rows,
                   SQL("SELECT reason, provider, MAX(detail), SUM(size), MIN(ready_at) "
                       "FROM push_slices WHERE job_id = ? AND stage = ? "
                       "GROUP BY reason, provider ORDER BY 4 DESC LIMIT ?",
                       job->id, STAGE_HELD, MAX_WAITING_SHOWN))) {
        return false;
    }

    emit_open(out, key, '[');
    for (size_t i = 0; i < rows.count; i++) {
        const str_t *row = rows_at(&rows, i);

        emit_open(out, nullptr, '{');
        emit_text(out, "reason", reason_codes[cell_u64(row[0]) % REASON_COUNT]);
        emit_str_or_null(out, "provider", row[1]);
        emit_str_or_null(out, "vendor_reply", row[2]);
        emit_int(out, "devices", cell_i64(row[3]));
        emit_time(out, "until", cell_i64(row[4]));
        emit_close(out, '}');
    }
    emit_close(out, ']');
    return true;
}
