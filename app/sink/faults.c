#include "sink/faults.h"

#include "sink/record.h"

behaviour_t behaviours[PROVIDER_TYPES];
conditions_t conditions;

static arena_t memory;
static fault_t *faults;

void faults_clear(void)
{
    faults = nullptr;
    arena_reset(&memory);
}

void faults_reset(void)
{
    faults_clear();
    for (size_t i = 0; i < PROVIDER_TYPES; i++) {
        behaviours[i] = (behaviour_t){.streams = i == PROVIDER_FCM ? 100 : 1000};
    }
    conditions =
        (conditions_t){.token_lifetime = HOUR, .first_streams = 100, .epoch = conditions.epoch};
}

fault_t *faults_add(arena_t **arena)
{
    fault_t **end = &faults;

    while (*end != nullptr) {
        end = &(*end)->next;
    }
    *arena = &memory;
    *end = ARENA_NEW(&memory, fault_t, 1);
    return *end;
}

static bool concerns(const fault_t *fault, provider_type_t vendor, str_t token)
{
    return (fault->vendors & (1U << vendor)) && fault->times != 0 &&
           fault->on_sign_in == (token.len == 0) && token.len >= fault->prefix.len &&
           str_equal((str_t){token.ptr, fault->prefix.len}, fault->prefix) &&
           (fault->tokens.count == 0 || ids_find(fault->tokens, str_hash(token, 0)) >= 0);
}

const fault_t *faults_strike(const sink_call_t *call, str_t token)
{
    for (fault_t *fault = faults; fault != nullptr; fault = fault->next) {
        if (concerns(fault, call->vendor, token) && ++fault->seen % fault->every == 0) {
            fault->times--;
            return fault;
        }
    }
    return nullptr;
}

bool faults_play(sink_call_t *call, const fault_t **fault, const str_t *tokens, size_t count)
{
    const fault_t *struck = *fault;

    if (struck == nullptr) {
        return false;
    }
    if (struck->retry_after.len > 0) {
        call_set_header(call, "retry-after", "%.*s", STR_ARG(struck->retry_after));
    }
    if (struck->action != FAULT_REFUSE) {
        call->unanswered = true;
        *fault = nullptr;
    }
    if (struck->action == FAULT_SWALLOW) {
        record_refusals(call, tokens, count, STR("swallowed"));
        return true;
    }
    if (struck->action == FAULT_REFUSE && struck->body.ptr != nullptr) {
        call->status = struck->status != 0 ? struck->status : 200;
        buf_add(&call->reply, struck->body);
        record_refusals(call, tokens, count, STR("a staged reply"));
        return true;
    }
    return false;
}
