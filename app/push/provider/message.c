#include "push/provider/message.h"

#include <ctype.h>

#include "push/values.h"

constexpr int MAX_TEXT = 4096;
constexpr int MAX_URL = 2048;
constexpr int MAX_JSON = 16 * 1024; /* the vendors' limits are lower, and give the better message */
constexpr int MAX_TRANSLATIONS = 100;
constexpr int MAX_LOCALE = 35;

static const shape_t translation_shape = {
    .name = "Translation",
    .size = sizeof(translation_t),
    .parts = {(const field_t[]){
        {FIELD(translation_t, title, TEXT), .max = MAX_TEXT, .doc = "By default the message's."},
        {FIELD(translation_t, body, TEXT), .max = MAX_TEXT, .doc = "By default the message's."},
        {},
    }},
};

static const char *check_image(str_t url)
{
    return str_take_prefix(&url, "https://") || str_take_prefix(&url, "http://") ? nullptr
                                                                                 : "a URL";
}

static const char *check_collapse_key(str_t key)
{
    for (size_t i = 0; i < key.len; i++) {
        if (key.ptr[i] <= ' ' || key.ptr[i] > '~') {
            return "printable ASCII without spaces";
        }
    }
    return nullptr;
}

static const field_t fields[] = {
    {FIELD(message_t, title, TEXT), .max = MAX_TEXT, .doc = "The first line."},
    {FIELD(message_t, body, TEXT), .max = MAX_TEXT, .doc = "The text."},
    {FIELD(message_t, image, TEXT), .max = MAX_URL, .check = check_image,
     .doc = "The URL of a picture."},
    {FIELD(message_t, data, JSON), .max = MAX_JSON,
     .doc = "Handed to the app, with the push's id added as `push_id`."},
    {FIELD(message_t, sound, TEXT), .max = 200, .doc = "A sound in the app, or `default`."},
    {FIELD(message_t, badge, INT), .max = INT32_MAX,
     .doc = "The number on the app's icon; 0 clears it."},
    {FIELD(message_t, collapse_key, TEXT), .min = 1, .max = 64, .check = check_collapse_key,
     .doc = "A push replaces an earlier one with the same key."},
    {FIELD(message_t, silent, BOOL), .doc = "Wakes the app with `data`, and shows nothing."},
    {FIELD(message_t, translations, OBJECT), .flags = FIELD_MAP, .shape = &translation_shape,
     .max_count = MAX_TRANSLATIONS, .doc = "By locale, such as `zh-Hant` or `pt`."},
    {FIELD(message_t, overrides, JSON), .flags = FIELD_MAP, .max = MAX_JSON,
     .max_count = PROVIDER_MAX_COUNT,
     .doc = "By a provider's name or type: a JSON merge patch on the vendor's request."},
    {},
};

const shape_t message_shape = {.name = "Message", .size = sizeof(message_t), .parts = {fields}};

void message_emit(buf_t *out, const char *key, const message_t *message)
{
    values_emit(out, key, &message_shape, message);
}

/* The parts of a locale that choose a translation, in lower case. */
typedef struct {
    char language[4];
    char script[5];
    char region[4];
} locale_parts_t;

static void copy_lower(char *to, str_t from)
{
    for (size_t i = 0; i < from.len; i++) {
        to[i] = (char)tolower((uint8_t)from.ptr[i]);
    }
}

/* Takes BCP 47, and the spellings of POSIX (`zh_CN.UTF-8`) and Java (`zh_CN_#Hans`). */
static locale_parts_t split_locale(str_t locale)
{
    locale_parts_t parts = {};

    locale = str_cut(&locale, '.');
    for (size_t start = 0, end = 0; start < locale.len; start = ++end) {
        while (end < locale.len && isalnum((uint8_t)locale.ptr[end])) {
            end++;
        }

        const str_t part = {locale.ptr + start, end - start};

        if (part.len == 1) {
            break;
        }
        if (part.len == 4 && start > 0) {
            copy_lower(parts.script, part);
        } else if (part.len < 4 && parts.region[0] == '\0') {
            copy_lower(start == 0 ? parts.language : parts.region, part);
        }
    }
    if (strcmp(parts.language, "zh") == 0 && parts.script[0] == '\0' && parts.region[0] != '\0') {
        const bool traditional = strlen(parts.region) == 2 && strstr("tw hk mo", parts.region);

        copy_lower(parts.script, traditional ? STR("hant") : STR("hans"));
    }
    return parts;
}

/* 0 for another language. The script counts for more than the region. */
static int closeness(const locale_parts_t *device, const locale_parts_t *offer)
{
    const int script = strcmp(device->script, offer->script) == 0 ? 2 : offer->script[0] == '\0';
    const int region = strcmp(device->region, offer->region) == 0 ? 2 : offer->region[0] == '\0';

    if (device->language[0] == '\0' || strcmp(device->language, offer->language) != 0) {
        return 0;
    }
    return 1 + script * 3 + region;
}

size_t message_variant(const message_t *message, str_t locale)
{
    size_t best = 0;
    int best_closeness = 0;

    if (message->translations.count == 0) {
        return 0;
    }

    const locale_parts_t device = split_locale(locale);

    for (size_t i = 0; i < message->translations.count; i++) {
        const locale_parts_t offer = split_locale(message->translations.items[i].key);
        const int each = closeness(&device, &offer);

        if (each > best_closeness) {
            best = i + 1;
            best_closeness = each;
        }
    }
    return best;
}

static bool check_locales(task_t *task, const value_t *translations)
{
    for (size_t i = 0; i < translations->count; i++) {
        const str_t locale = translations->items[i].key;

        if (locale.len > MAX_LOCALE || split_locale(locale).language[0] == '\0') {
            return FAIL_FIELD(task, PROBLEM_INVALID_FIELD, "message.translations",
                              "each key of message.translations must be a locale, such as pt-BR");
        }
    }
    return true;
}

static bool check_override_names(task_t *task, const value_t *overrides)
{
    for (size_t i = 0; i < overrides->count; i++) {
        const str_t name = overrides->items[i].key;

        if (provider_find(name) == nullptr && str_index(name, provider_type_names) < 0) {
            return FAIL_FIELD(task, PROBLEM_UNKNOWN_FIELD, "message.overrides",
                              "each key of message.overrides must be a provider's name or type");
        }
    }
    return true;
}

bool message_check_sense(task_t *task, const message_t *message)
{
    const bool has_text = str_trim(message->title.text).len + str_trim(message->body.text).len > 0;
    const bool shows = has_text || message->sound.given || message->badge.given;

    if (message->silent.flag && (shows || message->image.given || message->translations.given)) {
        return FAIL_FIELD(task, PROBLEM_INVALID_FIELD, "message.silent",
                          "a silent message has no title, body, image, sound, badge or "
                          "translations");
    }
    if (!message->silent.flag && !shows && message->overrides.count == 0) {
        return FAIL_FIELD(task, PROBLEM_MISSING_FIELD, "message.body",
                          "a message needs a title, body, sound or badge, or silent: true");
    }
    return check_locales(task, &message->translations) &&
           check_override_names(task, &message->overrides);
}
