#include "push/provider/settings.h"

#include "entity/entity.h"
#include "push/word.h"

const char *const provider_type_names[] = {"apns",  "fcm",    "xiaomi",  "getui",
                                           "jpush", "huawei", "webhook", nullptr};

static settings_instance_t *instances;
static const provider_t *providers[PROVIDER_MAX_COUNT];
static size_t count;

static const setting_t settings[] = {
    {.name = "type",
     .type = SETTING_TEXT,
     .offset = offsetof(provider_t, type_name),
     .required = true,
     .doc = "`apns`, `fcm`, `xiaomi`, `getui`, `jpush`, `huawei` or `webhook`."},
    {SETTING(provider_t, url, TEXT),
     .doc = "Where pushes go; the vendor's host by default. A webhook needs it."},
    {SETTING(provider_t, ca_file, PATH),
     .doc = "The roots that the vendor's certificate is checked against; the system's by default."},
    {SETTING(provider_t, proxy, TEXT),
     .doc = "An outbound proxy: `http://` or `socks5h://`, then `[USER:PASSWORD@]HOST:PORT`."},
    {SETTING(provider_t, timeout, DURATION), .fallback = "15s", .min = 100 * MILLISECOND,
     .doc = "The longest wait for a connection or a reply."},
    {SETTING(provider_t, connections, NUMBER), .min = 1, .max = 256,
     .doc = "The most connections for each lane of a sender, opened as load needs them. By default "
            "16 for APNs and 32 for the others."},
    {SETTING(provider_t, window, NUMBER), .fallback = "16000", .min = 1, .max = 1000000,
     .doc = "The most recipients that each lane of a sender leaves unanswered."},
    {SETTING(provider_t, quota, NUMBER), .fallback = "-1", .min = -1,
     .doc = "Recipients a second. 0 is no limit, and -1 the vendor's standard one: 10,000 for FCM, "
            "6,000 for Huawei, none for the others."},

    {SETTING(provider_t, environment, CHOICE), .fallback = "production",
     .choices = (const char *const[]){"production", "sandbox", nullptr},
     .doc = "APNs, JPush: which of Apple's environments the tokens belong to."},
    {SETTING(provider_t, topic, TEXT), .doc = "APNs: the app's bundle id."},
    {SETTING(provider_t, key_file, PATH), .doc = "APNs: the `.p8` signing key."},
    {SETTING(provider_t, key_id, TEXT), .doc = "APNs: that key's id, of 10 characters."},
    {SETTING(provider_t, team_id, TEXT), .doc = "APNs: the team's id, of 10 characters."},
    {SETTING(provider_t, certificate_file, PATH),
     .doc = "APNs, instead of a signing key: a certificate with its private key, as PEM or as a "
            "`.p12` file."},
    {SETTING(provider_t, certificate_password, TEXT), .doc = "APNs: that file's password."},
    {SETTING(provider_t, service_account_file, PATH),
     .doc = "FCM: the service account's JSON key. Access tokens come from its `token_uri`."},

    {SETTING(provider_t, app_id, TEXT), .doc = "Getui: the AppID. Huawei: the OAuth client id."},
    {SETTING(provider_t, app_key, TEXT), .doc = "Getui, JPush: the AppKey."},
    {SETTING(provider_t, secret, TEXT),
     .doc = "Xiaomi: the AppSecret. Getui, JPush: the master secret. Huawei: the client secret. "
            "Webhook: the signing key."},
    {SETTING(provider_t, package, TEXT), .doc = "Xiaomi: the app's package name."},
    {SETTING(provider_t, token_url, TEXT),
     .doc = "Huawei: where access tokens come from; Huawei's OAuth host by default."},

    {SETTING(provider_t, default_title, TEXT),
     .doc = "Xiaomi, Getui, Huawei: the title of a message that has none, since they need one. "
            "Without it the body is repeated."},
    {SETTING(provider_t, channel, TEXT), .doc = "Android vendors: the notification channel's id."},
    {SETTING(provider_t, category, TEXT),
     .doc = "Huawei, Getui, JPush: the message category that the vendor approved, such as `IM`."},
    {SETTING(provider_t, template_id, TEXT),
     .doc = "Xiaomi: the template of private messages. A message's `data` fills its variables."},

    {SETTING(provider_t, callback_url, TEXT),
     .doc = "Xiaomi: this deployment's public address, such as `https://api.example.com`. It turns "
            "callbacks on."},
    {SETTING(provider_t, callback_user, TEXT), .doc = "Huawei: the callback's user name."},
    {SETTING(provider_t, callback_secret, TEXT), .min = 16,
     .doc = "Xiaomi: the secret part of the callback's URL. Huawei: the callback's key."},
    {SETTING(provider_t, custom_callback, FLAG), .fallback = "no",
     .doc = "Getui: the plan has custom receipt fields, so a receipt can name its push. Without "
            "that, deliveries are not recorded."},
    {},
};

/* What differs by type: keys that must be set, further keys that may be, and defaults. */
static const struct {
    const char *needs[4];
    const char *takes[8];
    const char *url;
    int64_t connections;
    int64_t quota;
} types[PROVIDER_TYPES] = {
    [PROVIDER_APNS] = {{"topic"},
                       {"environment", "key_file", "key_id", "team_id", "certificate_file",
                        "certificate_password"},
                       "https://api.push.apple.com",
                       16,
                       0},
    [PROVIDER_FCM] =
        {{"service_account_file"}, {"channel"}, "https://fcm.googleapis.com", 32, 10000},
    [PROVIDER_XIAOMI] = {{"secret", "package"},
                         {"default_title", "channel", "template_id", "callback_url",
                          "callback_secret"},
                         "https://api.xmpush.xiaomi.com",
                         32,
                         0},
    [PROVIDER_GETUI] = {{"app_id", "app_key", "secret"},
                        {"default_title", "channel", "category", "custom_callback"},
                        "https://restapi.getui.com",
                        32,
                        0},
    [PROVIDER_JPUSH] = {{"app_key", "secret"},
                        {"environment", "channel", "category"},
                        "https://api.jpush.cn",
                        32,
                        0},
    [PROVIDER_HUAWEI] = {{"app_id", "secret"},
                         {"token_url", "default_title", "channel", "category", "callback_user",
                          "callback_secret"},
                         "https://push-api.cloud.huawei.com",
                         32,
                         6000},
    [PROVIDER_WEBHOOK] = {{"url", "secret"}, {nullptr}, nullptr, 32, 0},
};

static bool is_set(const provider_t *provider, const setting_t *setting)
{
    const void *member = (const char *)provider + setting->offset;

    switch (setting->type) {
    case SETTING_CHOICE:
        return *(const int *)member != 0;
    case SETTING_FLAG:
        return *(const bool *)member;
    case SETTING_TEXT:
    case SETTING_PATH:
        return *(const char *const *)member != nullptr;
    default:
        return true;
    }
}

/* A key of another type would be passed over in silence, so it is refused. */
static bool check_keys(task_t *task, const provider_t *provider)
{
    for (const setting_t *setting = settings; setting->name != nullptr; setting++) {
        const str_t name = str_from(setting->name);
        const bool set = is_set(provider, setting);
        const bool needed = str_index(name, types[provider->type].needs) >= 0;
        const bool common = setting->offset < offsetof(provider_t, environment);

        if (needed && !set) {
            return FAIL(task, PROBLEM_MISSING_FIELD, "type %s needs %s", provider->type_name,
                        setting->name);
        }
        if (set && !needed && !common && str_index(name, types[provider->type].takes) < 0) {
            return FAIL(task, PROBLEM_UNKNOWN_FIELD, "type %s does not take %s",
                        provider->type_name, setting->name);
        }
    }
    return true;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool unless(task_t *task, bool wrong, const char *rule)
{
    return !wrong || FAIL(task, PROBLEM_INVALID_FIELD, "%s", rule);
}

static bool check_addresses(task_t *task, const provider_t *provider)
{
    const bool may_be_plain = provider->type == PROVIDER_WEBHOOK;
    const char *proxy = provider->proxy;

    return unless(task,
                  !starts_with(provider->url, "https://") &&
                      !(may_be_plain && starts_with(provider->url, "http://")),
                  "url must start with https://") &&
           unless(task,
                  provider->token_url != nullptr && !starts_with(provider->token_url, "https://"),
                  "token_url must start with https://") &&
           unless(task,
                  provider->callback_url != nullptr &&
                      url_check(str_from(provider->callback_url)) != nullptr,
                  "callback_url must be an http or https URL") &&
           unless(task,
                  proxy != nullptr && !starts_with(proxy, "http://") &&
                      !starts_with(proxy, "socks5h://"),
                  "proxy must start with http:// or socks5h://");
}

static bool check_pairs(task_t *task, const provider_t *provider)
{
    const bool has_secret = provider->callback_secret != nullptr;
    const int token_parts = (provider->key_file != nullptr) + (provider->key_id != nullptr) +
                            (provider->team_id != nullptr);

    switch (provider->type) {
    case PROVIDER_APNS:
        return unless(task, token_parts != (provider->certificate_file != nullptr ? 0 : 3),
                      "give either key_file, key_id and team_id, or certificate_file");
    case PROVIDER_XIAOMI:
        return unless(task, has_secret != (provider->callback_url != nullptr),
                      "callback_url and callback_secret go together") &&
               unless(task, has_secret && !word_is_plain(str_from(provider->callback_secret), "-_"),
                      "callback_secret must be letters, digits, - and _");
    case PROVIDER_HUAWEI:
        return unless(task, has_secret != (provider->callback_user != nullptr),
                      "callback_user and callback_secret go together");
    default:
        return true;
    }
}

static void apply_type_defaults(provider_t *provider)
{
    const bool apple_sandbox =
        provider->type == PROVIDER_APNS && provider->environment == ENVIRONMENT_SANDBOX;

    if (provider->url == nullptr) {
        provider->url =
            apple_sandbox ? "https://api.sandbox.push.apple.com" : types[provider->type].url;
    }
    if (provider->connections == 0) {
        provider->connections = types[provider->type].connections;
    }
    if (provider->quota < 0) {
        provider->quota = types[provider->type].quota;
    }
}

static bool check(task_t *task, const char *name, void *values)
{
    provider_t *provider = values;
    const int type = str_index(str_from(provider->type_name), provider_type_names);

    if (values == instances->values) {
        count = 0;
    }
    if (!unless(task, type < 0,
                "type must be apns, fcm, xiaomi, getui, jpush, huawei or webhook") ||
        !unless(task, strlen(name) > PROVIDER_MAX_NAME || !word_is_plain(str_from(name), "-_"),
                "the name must be at most 32 letters, digits, - and _") ||
        !unless(task, count == PROVIDER_MAX_COUNT, "there can be at most 64 providers")) {
        return false;
    }

    provider->name = name;
    provider->index = count;
    provider->type = (provider_type_t)type;
    providers[count++] = provider;
    apply_type_defaults(provider);
    return check_keys(task, provider) && check_addresses(task, provider) &&
           check_pairs(task, provider);
}

const settings_section_t provider_section = {
    .name = "provider",
    .doc = "An account with a push vendor, for one app and environment. Devices name it by the "
           "part after the dot.",
    .settings = settings,
    .instances = &instances,
    .size = sizeof(provider_t),
    .check = check,
};

size_t provider_count(void)
{
    return instances != nullptr ? count : 0;
}

const provider_t *provider_at(size_t index)
{
    ENSURE(index < provider_count());
    return providers[index];
}

const provider_t *provider_find(str_t name)
{
    for (size_t i = 0; i < provider_count(); i++) {
        if (str_is(name, providers[i]->name)) {
            return providers[i];
        }
    }
    return nullptr;
}
