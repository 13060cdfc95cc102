#include "api/resources.h"
#include "push/device/survey.h"

static const shape_t share_shape = {
    .name = "DeviceShare",
    .parts = {(const field_t[]){
        {FIELD_NAMED("value", TEXT), .flags = FIELD_NULLABLE, .doc = "Null if it is not known."},
        {FIELD_NAMED("platform", TEXT), .flags = FIELD_OPTIONAL, .doc = "Of a version, if known."},
        {FIELD_NAMED("devices", INT)},
        {FIELD_NAMED("reachable", INT)},
        {},
    }},
};

#define SHARES .flags = FIELD_LIST, .shape = &share_shape

static const shape_t finished_shape = {
    .parts = {(const field_t[]){
        {FIELD_NAMED("started_at", TIME)},
        {FIELD_NAMED("finished_at", TIME)},
        {FIELD_NAMED("devices", INT)},
        {FIELD_NAMED("reachable", INT), .doc = "With push on and a live token."},
        {FIELD_NAMED("platforms", OBJECT), SHARES},
        {FIELD_NAMED("app_versions", OBJECT), SHARES},
        {FIELD_NAMED("os_versions", OBJECT), SHARES},
        {FIELD_NAMED("providers", OBJECT), SHARES},
        {FIELD_NAMED("switches", OBJECT), SHARES, .doc = "`on` and `off`."},
        {},
    }},
};

static const char *const facet_names[FACETS] = {
    [BY_PLATFORM] = "platforms", [BY_APP_VERSION] = "app_versions", [BY_OS_VERSION] = "os_versions",
    [BY_PROVIDER] = "providers", [BY_SWITCH] = "switches",
};

static const shape_t running_shape = {
    .parts = {(const field_t[]){
        {FIELD_NAMED("started_at", TIME)},
        {FIELD_NAMED("devices", INT), .doc = "Counted so far."},
        {FIELD_NAMED("problem", TEXT), .flags = FIELD_NULLABLE,
         .doc = "What holds it up. It tries again by itself."},
        {},
    }},
};

static const shape_t reports_shape = {
    .name = "DeviceReports",
    .parts = {(const field_t[]){
        {FIELD_NAMED("running", OBJECT), .flags = FIELD_NULLABLE, .shape = &running_shape},
        {FIELD_NAMED("finished", OBJECT), .flags = FIELD_NULLABLE, .shape = &finished_shape},
        {},
    }},
};

static void emit_headcount(buf_t *out, headcount_t count)
{
    emit_int(out, "devices", (int64_t)count.devices);
    emit_int(out, "reachable", (int64_t)count.reachable);
}

static void emit_shares(buf_t *out, const char *key, const shares_t *shares)
{
    emit_open(out, key, '[');
    for (const share_t *share = shares->at; share < shares->at + shares->count; share++) {
        emit_open(out, nullptr, '{');
        emit_str_or_null(out, "value", share->value);
        if (share->platform.len > 0) {
            emit_str(out, "platform", share->platform);
        }
        emit_headcount(out, share->count);
        emit_close(out, '}');
    }
    emit_close(out, ']');
}

static void emit_running(buf_t *out, const survey_t *survey)
{
    if (survey->started_at == 0) {
        emit_null(out, "running");
        return;
    }
    emit_open(out, "running", '{');
    emit_time(out, "started_at", survey->started_at);
    emit_int(out, "devices", (int64_t)survey->counts.total.devices);
    emit_str_or_null(out, "problem", survey->problem);
    emit_close(out, '}');
}

static void emit_finished(buf_t *out, const survey_t *survey)
{
    if (survey->started_at == 0) {
        emit_null(out, "finished");
        return;
    }
    emit_open(out, "finished", '{');
    emit_time(out, "started_at", survey->started_at);
    emit_time(out, "finished_at", survey->finished_at);
    emit_headcount(out, survey->counts.total);
    for (size_t facet = 0; facet < FACETS; facet++) {
        emit_shares(out, facet_names[facet], &survey->counts.facets[facet]);
    }
    emit_close(out, '}');
}

static bool get_reports(call_t *call)
{
    survey_t running;
    survey_t finished;

    if (!survey_read(call->task, &running, &finished)) {
        return false;
    }
    emit_open(call->out, nullptr, '{');
    emit_running(call->out, &running);
    emit_finished(call->out, &finished);
    emit_close(call->out, '}');
    return true;
}

static bool start_report(call_t *call)
{
    return survey_start(call->task) && get_reports(call);
}

const route_t device_report_routes[] = {
    {HTTP_POST, "/v1/devices/reports", POOL_PUSH, ACCESS_KEY, SCOPE_DEVICES,
     .reply = &reports_shape, .status = 202, .handle = start_report, .name = "startDeviceReport",
     .summary = "Begins to count all devices, unless a count is running."},
    {HTTP_GET, "/v1/devices/reports/latest", POOL_PUSH, ACCESS_KEY, SCOPE_DEVICES,
     .reply = &reports_shape, .handle = get_reports, .name = "getDeviceReport",
     .summary = "Gets the last counts by platform, version, provider and switch."},
    {},
};
