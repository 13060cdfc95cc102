#include "api/resources.h"
#include "push/presence.h"
#include "push/provider/settings.h"
#include "push/settings.h"

static const shape_t provider_state_shape = {
    .parts = {(const field_t[]){
        {FIELD_NAMED("name", TEXT)},
        {FIELD_NAMED("type", CHOICE), .choices = provider_type_names},
        {FIELD_NAMED("halted_since", TIME), .flags = FIELD_NULLABLE},
        {FIELD_NAMED("vendor_reply", TEXT), .flags = FIELD_NULLABLE, .doc = "That halted it."},
        {},
    }},
};

static const shape_t category_shape = {
    .parts = {(const field_t[]){
        {FIELD_NAMED("name", TEXT)},
        {FIELD_NAMED("daily_cap", INT), .doc = "0 for none."},
        {FIELD_NAMED("quiet_hours", BOOL)},
        {FIELD_NAMED("optional", BOOL)},
        {},
    }},
};

static const shape_t status_shape = {
    .parts = {(const field_t[]){
        {FIELD_NAMED("senders", INT), .doc = "That are alive. With none, pushes only queue up."},
        {FIELD_NAMED("providers", OBJECT), .flags = FIELD_LIST, .shape = &provider_state_shape},
        {FIELD_NAMED("categories", OBJECT), .flags = FIELD_LIST, .shape = &category_shape},
        {},
    }},
};

static void emit_provider(buf_t *out, const provider_t *provider, const presence_t *presence)
{
    halt_t halt = {};

    for (size_t i = 0; i < presence->halt_count; i++) {
        halt = str_is(presence->halts[i].provider, provider->name) ? presence->halts[i] : halt;
    }
    emit_open(out, nullptr, '{');
    emit_text(out, "name", provider->name);
    emit_text(out, "type", provider_type_names[provider->type]);
    emit_time(out, "halted_since", halt.since);
    emit_str_or_null(out, "vendor_reply", halt.reply);
    emit_close(out, '}');
}

static void emit_categories(buf_t *out)
{
    const category_t *category = nullptr;

    emit_open(out, "categories", '[');
    for (size_t i = 0; (category = category_at(i)) != nullptr; i++) {
        emit_open(out, nullptr, '{');
        emit_text(out, "name", category->name);
        emit_int(out, "daily_cap", category->daily_cap);
        emit_bool(out, "quiet_hours", category->quiet_hours);
        emit_bool(out, "optional", category->optional);
        emit_close(out, '}');
    }
    emit_close(out, ']');
}

static bool get_status(call_t *call)
{
    presence_t presence;
    const bool ok = presence_read(call->task, &presence);

    emit_open(call->out, nullptr, '{');
    emit_int(call->out, "senders", (int64_t)presence.senders);
    emit_open(call->out, "providers", '[');
    for (size_t i = 0; i < provider_count(); i++) {
        emit_provider(call->out, provider_at(i), &presence);
    }
    emit_close(call->out, ']');
    emit_categories(call->out);
    emit_close(call->out, '}');
    return ok;
}

const route_t push_status_routes[] = {
    {HTTP_GET, "/v1/pushes/status", POOL_PUSH, ACCESS_KEY, SCOPE_PUSH, .reply = &status_shape,
     .handle = get_status, .name = "getPushStatus",
     .summary =
         "Lists the providers and categories, and says which are halted and whether senders run."},
    {},
};
