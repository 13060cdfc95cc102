#include "sink/check.h"

constexpr int KNOWN_SLOTS = 1024;

static uint64_t known[KNOWN_SLOTS];

static bool is_among(const char *name, const char *names)
{
    for (str_t rest = str_from(names); rest.len > 0;) {
        if (str_is(str_cut(&rest, ' '), name)) {
            return true;
        }
    }
    return false;
}

bool check_members(json_object *object, const char *names)
{
    if (!json_object_is_type(object, json_type_object)) {
        return false;
    }
    json_object_object_foreach(object, name, value)
    {
        (void)value;
        if (!is_among(name, names)) {
            return false;
        }
    }
    return true;
}

bool check_optional_members(json_object *object, const char *names)
{
    return object == nullptr || check_members(object, names);
}

bool check_text(json_object *text, size_t max_length)
{
    const str_t bytes = json_str(text);
    size_t length = 0;

    for (size_t i = 0; i < bytes.len; i++) {
        const uint8_t byte = (uint8_t)bytes.ptr[i];

        length += ((byte & 0xc0) != 0x80) + (byte >= 0xf0);
    }
    return str_trim(bytes).len > 0 && length <= max_length;
}

bool check_range(json_object *number, int64_t min, int64_t max)
{
    return number == nullptr ||
           (json_object_is_type(number, json_type_int) && json_object_get_int64(number) >= min &&
            json_object_get_int64(number) <= max);
}

bool check_seconds(json_object *duration, uint64_t max)
{
    str_t text = json_str(duration);
    uint64_t seconds = 0;

    if (duration == nullptr) {
        return true;
    }
    if (text.len == 0 || text.ptr[text.len - 1] != 's') {
        return false;
    }
    text.len--;
    return str_to_u64(str_cut(&text, '.'), &seconds) && seconds <= max;
}

tokens_t tokens_new(const sink_call_t *call, size_t count)
{
    return (tokens_t){.at = ARENA_NEW(&call->task->arena, str_t, count),
                      .count = count,
                      .singled_out = ARENA_NEW(&call->task->arena, bool, count)};
}

tokens_t tokens_from_json(const sink_call_t *call, json_object *array, size_t max)
{
    const tokens_t tokens =
        tokens_new(call, vendor_length(array) <= max ? vendor_length(array) : 0);

    for (size_t i = 0; i < tokens.count; i++) {
        tokens.at[i] = json_str(json_object_array_get_idx(array, i));
        if (tokens.at[i].len == 0) {
            return tokens_new(call, 0);
        }
    }
    return tokens;
}

bool tokens_meet_faults(sink_call_t *call, const tokens_t *tokens, const char *single,
                        const fault_t **fault)
{
    *fault = nullptr;
    call->recipients = tokens->count;
    for (size_t i = 0; i < tokens->count && *fault == nullptr; i++) {
        const fault_t *struck = faults_strike(call, tokens->at[i]);

        tokens->singled_out[i] =
            struck != nullptr && single != nullptr && str_is(struck->reason, single);
        if (!tokens->singled_out[i]) {
            *fault = struck;
        }
    }
    return faults_play(call, fault, tokens->at, tokens->count);
}

void tokens_record(const sink_call_t *call, const tokens_t *tokens, str_t id, json_object *content,
                   const char *single)
{
    const str_t json = json_compact(content);

    for (size_t i = 0; i < tokens->count; i++) {
        if (tokens->singled_out[i]) {
            record_refusals(call, &tokens->at[i], 1, str_from(single));
        } else {
            record_push(call, tokens->at[i], id, (content_t){.head = json});
        }
    }
}

uint16_t fault_status(const fault_t *fault, uint16_t usual)
{
    return fault->status != 0 ? fault->status : usual;
}

bool check_is_known(uint64_t hash)
{
    return known[hash % KNOWN_SLOTS] == hash;
}

void check_remember(uint64_t hash)
{
    known[hash % KNOWN_SLOTS] = hash;
}

void answer_oauth(sink_call_t *call, const char *error)
{
    const fault_t *fault = error == nullptr ? faults_strike(call, STR("")) : nullptr;

    if (faults_play(call, &fault, nullptr, 0)) {
        return;
    }

    emit_open(&call->reply, nullptr, '{');
    if (error != nullptr || fault != nullptr) {
        const str_t reason = fault != nullptr ? fault->reason : str_from(error);

        call->status = fault != nullptr ? fault_status(fault, 400) : 400;
        emit_str(&call->reply, "error", reason);
        record_refusals(call, nullptr, 0, reason);
    } else {
        str_t token = identity_grant(call);
        const str_t before_slash = str_cut(&token, '/');

        /* Huawei escapes the slash, which trips clients that do not parse JSON. */
        buf_printf(&call->reply, "\"access_token\":\"%.*s\\/%.*s\"", STR_ARG(before_slash),
                   STR_ARG(token));
        emit_int(&call->reply, "expires_in", conditions.token_lifetime / SECOND);
        emit_text(&call->reply, "token_type", "Bearer");
    }
    emit_close(&call->reply, '}');
}

static void release_json(void *tree)
{
    json_object_put(tree);
}

json_object *without_member(const sink_call_t *call, json_object *object, const char *name)
{
    arena_on_reset(&call->task->arena, release_json, json_object_get(json_member(object, name)));
    json_object_object_del(object, name);
    return object;
}
