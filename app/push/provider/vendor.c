#include "push/provider/vendor.h"

#include <ctype.h>

#include "base/text.h"

const vendor_t *vendor_of(const provider_t *provider)
{
    static const vendor_t *const vendors[PROVIDER_TYPES] = {
        [PROVIDER_APNS] = &apns_vendor,       [PROVIDER_FCM] = &fcm_vendor,
        [PROVIDER_XIAOMI] = &xiaomi_vendor,   [PROVIDER_GETUI] = &getui_vendor,
        [PROVIDER_JPUSH] = &jpush_vendor,     [PROVIDER_HUAWEI] = &huawei_vendor,
        [PROVIDER_WEBHOOK] = &webhook_vendor,
    };

    return vendors[provider->type];
}

void vendor_request_id(char id[REQUEST_ID_SIZE], uint64_t job, uint64_t device)
{
    static const char digits[] = "0123456789abcdef";

    for (size_t i = REQUEST_ID_SIZE / 2; i-- > 0; job >>= 4, device >>= 4) {
        id[i] = digits[job & 0xf];
        id[i + REQUEST_ID_SIZE / 2] = digits[device & 0xf];
    }
}

static const code_rule_t *find_rule(const code_rule_t *rules, str_t code)
{
    for (const code_rule_t *rule = rules; rule != nullptr && rule->codes != nullptr; rule++) {
        for (str_t codes = str_from(rule->codes); codes.len > 0;) {
            if (str_equal(str_cut(&codes, ' '), code)) {
                return rule;
            }
        }
    }
    return nullptr;
}

static code_rule_t rule_for_status(uint16_t status, bool has_code)
{
    if (status >= 500 || status == 429 || status == 408) {
        return (code_rule_t){.kind = VERDICT_RETRY};
    }
    if (status == 401 || status == 403) {
        return (code_rule_t){.kind = VERDICT_CONFIG, .advice = "the credentials were refused"};
    }
    if (status == 404 || status == 405 || status / 100 == 3) {
        return (code_rule_t){.kind = VERDICT_CONFIG, .advice = "check url and the app's id"};
    }

    /* A 2xx that cannot be read came from something between us and the vendor. */
    return (code_rule_t){.kind = status / 100 == 2 && !has_code ? VERDICT_RETRY : VERDICT_PAYLOAD};
}

verdict_t vendor_judge(task_t *task, const code_rule_t *rules, uint16_t status, str_t code,
                       str_t words)
{
    const code_rule_t *known = find_rule(rules, code);
    const code_rule_t rule = known != nullptr ? *known : rule_for_status(status, code.len > 0);
    buf_t reason = {.arena = &task->arena};

    if (code.len > 0) {
        buf_add(&reason, code);
    } else {
        buf_printf(&reason, "HTTP %u", status);
    }
    if (words.len > 0) {
        buf_printf(&reason, ": %.*s", STR_ARG(words));
    }
    return (verdict_t){.kind = rule.kind,
                       .status = status,
                       .reason = text_truncate(buf_str(&reason), VERDICT_MAX_REASON),
                       .advice = rule.advice};
}

json_object *vendor_parse(task_t *task, str_t body)
{
    json_object *tree = nullptr;

    if (json_parse(task, body, &tree)) {
        return tree;
    }
    task_excuse(task, PROBLEM_MALFORMED);
    return nullptr;
}

str_t vendor_word(json_object *object, const char *key)
{
    json_object *member = json_member(object, key);

    return json_object_is_type(member, json_type_int) ? json_compact(member) : json_str(member);
}

size_t vendor_length(json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

size_t vendor_size_of(json_object *object, const char *key)
{
    json_object *member = json_member(object, key);

    return member != nullptr ? json_compact(member).len : 0;
}

verdict_t vendor_read_oauth(task_t *task, const client_reply_t *reply, grant_t *grant,
                            const char *advice)
{
    json_object *tree = vendor_parse(task, reply->body);
    const str_t token = json_str(json_member(tree, "access_token"));
    int64_t seconds = 0;

    if (reply->status == 200 && token.len > 0 &&
        str_to_i64(vendor_word(tree, "expires_in"), &seconds)) {
        buf_printf(&grant->text, "Bearer %.*s", STR_ARG(token));
        grant->lifetime = MAX(0, MIN(seconds, DAY / SECOND)) * SECOND;
        return (verdict_t){.kind = VERDICT_ACCEPTED};
    }

    verdict_t verdict = vendor_judge(task, nullptr, reply->status, vendor_word(tree, "error"),
                                     vendor_word(tree, "error_description"));

    if (verdict.kind != VERDICT_RETRY) {
        verdict.kind = VERDICT_CONFIG;
        verdict.advice = advice;
    }
    return verdict;
}

usec_t vendor_until_beijing_midnight(void)
{
    return DAY - (clock_now() + 8 * HOUR) % DAY;
}

uint64_t exchange_fingerprint(const exchange_t *exchange)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < exchange->count; i++) {
        const recipient_t *recipient = &exchange->recipients[i];

        sum +=
            str_hash(recipient->token, str_hash(STR_OF(recipient->device), exchange->message->job));
    }
    return sum;
}

step_t exchange_settle(const exchange_t *exchange, verdict_t verdict)
{
    for (size_t i = 0; i < exchange->count; i++) {
        exchange->verdicts[i] = verdict;
    }
    return STEP_DONE;
}

void exchange_settle_token(const exchange_t *exchange, str_t token, verdict_t verdict)
{
    for (size_t i = 0; i < exchange->count; i++) {
        if (str_equal(exchange->recipients[i].token, token)) {
            exchange->verdicts[i] = verdict;
        }
    }
}

/* A normalised token needs no escapes. */
str_t exchange_json_body(const exchange_t *exchange)
{
    buf_t body = {.arena = &exchange->task->arena};

    buf_add(&body, exchange->message->head);
    if (exchange->message->has_target) {
        return buf_str(&body);
    }
    for (size_t i = 0; i < exchange->count; i++) {
        buf_add(&body, i == 0 ? STR("[\"") : STR("\",\""));
        buf_add(&body, exchange->recipients[i].token);
    }
    buf_add(&body, STR("\"]"));
    buf_add(&body, exchange->message->tail);
    return buf_str(&body);
}

/* Old iOS code sends a token as its description: `<0a1b2c3d 4e5f...>`. */
static const char *normalize_hex(arena_t *arena, str_t *token)
{
    char *digits = arena_alloc(arena, token->len + 1);
    size_t count = 0;

    for (size_t i = 0; i < token->len; i++) {
        const uint8_t byte = (uint8_t)token->ptr[i];

        if (isxdigit(byte)) {
            digits[count++] = (char)tolower(byte);
        } else if (byte != ' ' && byte != '<' && byte != '>') {
            count = 0;
            break;
        }
    }
    digits[count] = '\0';
    *token = (str_t){digits, count};
    return count > 0 ? nullptr : "an APNs token: hexadecimal digits";
}

str_t provider_respell_token(arena_t *arena, str_t token)
{
    str_t digits = token;

    return normalize_hex(arena, &digits) == nullptr ? digits : str_trim(token);
}

const char *provider_normalize_token(arena_t *arena, const provider_t *provider, str_t *token)
{
    *token = str_trim(*token);
    if (token->len == 0 || token->len > PROVIDER_MAX_TOKEN) {
        return "from 1 to 512 characters";
    }
    if (provider->type == PROVIDER_APNS) {
        return normalize_hex(arena, token);
    }
    for (size_t i = 0; i < token->len; i++) {
        const char byte = token->ptr[i];

        if (byte <= ' ' || byte > '~' || byte == '"' || byte == '\\' || byte == ',') {
            return "printable ASCII without spaces, commas, quotes or backslashes";
        }
    }
    return nullptr;
}
