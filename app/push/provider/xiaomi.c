/* Xiaomi's Mi Push: a form for up to 1,000 registration ids, under a static secret. */
#include <inttypes.h>

#include "base/encode.h"
#include "push/provider/vendor.h"

constexpr int MAX_TITLE = 49;
constexpr int MAX_DESCRIPTION = 127;
constexpr int MAX_CALLBACK_URL = 128;
constexpr int JOB_KEY_SIZE = 8; /* the lowest of the limits that sources give */
constexpr int CALLBACK_DELIVERED = 1;
constexpr int CALLBACK_INVALID_TARGET = 16;

static const code_rule_t rules[] = {
    {"66007", VERDICT_MAYBE_DEAD, nullptr},
    {"-1 1 10001 10002 10003 20607 22102 26003 65029 10027 200002 10034 200001", VERDICT_RETRY,
     nullptr},
    {"21301 21302 22000 22006 22007 22022", VERDICT_CONFIG,
     "secret and package must be those of one app"},
    {"21303 10031 10036 26006", VERDICT_CONFIG, "Xiaomi has restricted the app: see its console"},
    {"27001", VERDICT_CONFIG, "channel is not one that Xiaomi approved for the app"},
    {"65037 65038", VERDICT_CONFIG, "Xiaomi refuses callback_url"},
    {},
};

static str_t callback_address(arena_t *arena, const provider_t *provider)
{
    str_t origin = str_from(provider->callback_url);

    origin.len -= origin.ptr[origin.len - 1] == '/';
    return str_printf(arena, "%.*s/v1/callbacks/%s/%s", STR_ARG(origin), provider->name,
                      provider->callback_secret);
}

/* A phone shows only the first message with a given key, which hides our repeats. */
static void emit_job_key(buf_t *out, uint64_t job)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    uint64_t hash = str_hash(STR_OF(job), 0);
    char key[JOB_KEY_SIZE];

    for (size_t i = 0; i < sizeof(key); i++, hash /= sizeof(digits) - 1) {
        key[i] = digits[hash % (sizeof(digits) - 1)];
    }
    emit_str(out, "extra.jobkey", STR_OF(key));
}

static void emit_extras(buf_t *out, const draft_t *draft)
{
    const provider_t *provider = draft->provider;
    arena_t *arena = &draft->task->arena;

    emit_int(out, "extra.notify_effect", 1);
    emit_job_key(out, draft->envelope->job);
    emit_nonempty(out, "extra.channel_id", str_from(provider->channel));
    if (draft->sound.len > 0 && !str_is(draft->sound, "default")) {
        emit_str(out, "extra.sound_uri",
                 str_printf(arena, "android.resource://%s/raw/%.*s", provider->package,
                            STR_ARG(draft->sound)));
    }
    if (provider->template_id != nullptr) {
        const str_t own = draft->own_data.len > 0 ? draft->own_data : STR("{}");
        json_object *data = vendor_parse(draft->task, own);
        buf_t variables = {.arena = arena};

        if (data != nullptr) {
            emit_flat_data(&variables, nullptr, data);
        }
        emit_text(out, "extra.template_id", provider->template_id);
        emit_str(out, "extra.template_param", buf_str(&variables));
    }
    if (provider->callback_url != nullptr) {
        emit_str(out, "extra.callback", callback_address(arena, provider));
        emit_int(out, "extra.callback.type", CALLBACK_DELIVERED | CALLBACK_INVALID_TARGET);
        emit_id(out, "extra.callback.param", draft->envelope->job);
    }
}

static str_t as_form(const draft_t *draft, json_object *fields)
{
    buf_t form = {.arena = &draft->task->arena};

    json_object_object_foreach(fields, name, value)
    {
        encode_percent(&form, str_from(name));
        buf_add_char(&form, '=');
        encode_percent(&form, json_object_is_type(value, json_type_string) ? json_str(value)
                                                                           : json_compact(value));
        buf_add_char(&form, '&');
    }
    buf_add(&form, STR("registration_id="));
    return str_copy(draft->keep, buf_str(&form));
}

static bool render(draft_t *draft, rendered_t *rendered)
{
    buf_t fields = {.arena = &draft->task->arena};

    if (!draft_has_text(draft) && draft->patch == nullptr) {
        rendered->refusal = STR("Xiaomi carries only messages with a title or a body");
        return true;
    }

    emit_open(&fields, nullptr, '{');
    emit_text(&fields, "restricted_package_name", draft->provider->package);
    emit_str(&fields, "title", draft_title(draft, MAX_TITLE));
    emit_str(&fields, "description", draft_body(draft, MAX_DESCRIPTION));
    emit_str(&fields, "payload", draft->data);
    emit_int(&fields, "pass_through", 0);
    emit_int(&fields, "notify_type", draft->sound.len > 0);
    emit_int(&fields, "notify_id", draft_collapse_number(draft));
    emit_int(&fields, "time_to_live", draft->ttl * 1000);
    emit_extras(&fields, draft);
    emit_close(&fields, '}');

    json_object *patched = nullptr;

    if (!draft_reserve(draft, (const char *const[]){"registration_id", nullptr}) ||
        !json_parse(draft->task, draft_patch(draft, &fields, draft->patch), &patched)) {
        return false;
    }
    rendered->head = as_form(draft, patched);
    return true;
}

static size_t measure(json_object *fields)
{
    return vendor_word(fields, "title").len + vendor_word(fields, "description").len +
           vendor_word(fields, "payload").len;
}

static bool load(task_t *task, account_t *account)
{
    const provider_t *provider = account->provider;

    return provider->callback_url == nullptr ||
           callback_address(&task->arena, provider).len <= MAX_CALLBACK_URL ||
           FAIL(task, PROBLEM_INVALID_FIELD,
                "callback_url, the provider's name and callback_secret make a URL of over %d bytes",
                MAX_CALLBACK_URL);
}

static void ask(const exchange_t *exchange, client_request_t *request)
{
    arena_t *arena = &exchange->task->arena;
    buf_t form = {.arena = arena};

    buf_add(&form, exchange->message->head);
    for (size_t i = 0; i < exchange->count; i++) {
        buf_add(&form, i > 0 ? STR("%2C") : STR(""));
        encode_percent(&form, exchange->recipients[i].token);
    }
    request->url = str_printf(arena, "%s/v3/message/regid", exchange->account->url).ptr;
    request->headers[0] =
        str_printf(arena, "Authorization: key=%s", exchange->account->provider->secret).ptr;
    request->body = buf_str(&form);
}

static step_t read_reply(const exchange_t *exchange, const client_reply_t *reply)
{
    const char *secret = exchange->account->provider->callback_secret;
    json_object *tree = vendor_parse(exchange->task, reply->body);
    const str_t code = vendor_word(tree, "code");
    str_t words =
        vendor_word(tree, json_member(tree, "reason") != nullptr ? "reason" : "description");

    if (reply->status == 200 && str_is(code, "0")) {
        const verdict_t bad = {.kind = VERDICT_MAYBE_DEAD, .reason = STR("bad_regids")};

        for (str_t ids = vendor_word(json_member(tree, "data"), "bad_regids"); ids.len > 0;) {
            exchange_settle_token(exchange, str_cut(&ids, ','), bad);
        }
        return STEP_DONE;
    }

    /* A complaint about the callback may quote its URL, and a reason is logged. */
    if (secret != nullptr && str_contains(words, str_from(secret))) {
        words = STR("");
    }

    verdict_t verdict = vendor_judge(exchange->task, rules, reply->status, code, words);

    if (str_is(code, "20301") && str_contains(words, STR("No valid targets"))) {
        verdict.kind = VERDICT_MAYBE_DEAD;
    }
    if (str_is(code, "10034") || str_is(code, "200001")) {
        verdict.retry_after = vendor_until_beijing_midnight();
    }
    exchange_settle(exchange, verdict);
    return str_is(code, "66007") ? STEP_SPLIT : STEP_DONE;
}

static bool read_report(task_t *task, callback_t *callback, json_object *report)
{
    const int type = json_object_get_int(json_member(report, "type"));
    const str_t error = vendor_word(report, "errorCode");
    callback_receipt_t receipt = {.dead = type == CALLBACK_INVALID_TARGET};
    bool ok = true;

    /* Only error 1 is known to be about the registration id. */
    if (receipt.dead ? error.len > 0 && !str_is(error, "1") : type != CALLBACK_DELIVERED) {
        return true;
    }
    if (!str_to_u64(vendor_word(report, "param"), &receipt.job)) {
        receipt.job = 0;
    }
    for (str_t targets = vendor_word(report, "targets"); ok && targets.len > 0;) {
        receipt.token = str_cut(&targets, ',');
        ok = callback_add(task, callback, receipt, vendor_word(report, "timestamp"));
    }
    return ok;
}

static bool read_callback(task_t *task, const provider_t *provider, callback_t *callback)
{
    buf_t data = {.arena = &task->arena};
    json_object *reports = nullptr;

    if (provider->callback_secret == nullptr ||
        !crypto_equal(callback->secret, str_from(provider->callback_secret))) {
        return callback_refuse(task);
    }
    for (str_t form = callback->body; form.len > 0 && data.len == 0;) {
        str_t pair = str_cut(&form, '&');

        if (str_take_prefix(&pair, "data=") && !decode_percent(&data, pair, true)) {
            return FAIL_FIELD(task, PROBLEM_MALFORMED, "data", "data must be percent-encoded");
        }
    }
    if (!json_parse(task, buf_str(&data), &reports)) {
        return false;
    }
    json_object_object_foreach(reports, message_id, report)
    {
        (void)message_id;
        if (!read_report(task, callback, report)) {
            return false;
        }
    }
    return true;
}

const vendor_t xiaomi_vendor = {
    .render = render,
    .measure = measure,
    .max_size = 4096,
    .max_ttl = 10 * DAY,
    .load = load,
    .batch_size = 1000,
    .ask = ask,
    .read_reply = read_reply,
    .read_callback = read_callback,
};
