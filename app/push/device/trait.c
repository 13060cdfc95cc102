#include "push/device/trait.h"

#include <ctype.h>
#include <endian.h>

#include "push/word.h"

constexpr int MAX_VERSION_PARTS = 6;
constexpr int MAX_LOCALE = 40;
constexpr int SCRIPT_LENGTH = 4;
constexpr int MAX_PLATFORM = 32;
constexpr int MAX_TAG = 64;

static str_t before_any(str_t text, const char *stops)
{
    size_t len = 0;

    while (len < text.len && strchr(stops, text.ptr[len]) == nullptr) {
        len++;
    }
    return (str_t){text.ptr, len};
}

/* Returns how many parts matter: those up to the last that is not 0, and at least one. */
static size_t read_version(str_t version, uint32_t parts[MAX_VERSION_PARTS])
{
    size_t significant = 1;

    version = str_trim(version);
    if (!str_take_prefix(&version, "v")) {
        str_take_prefix(&version, "V");
    }
    version = before_any(version, "-+( ");
    if (version.len == 0 || version.ptr[version.len - 1] == '.') {
        return 0;
    }

    for (size_t i = 0; version.len > 0; i++) {
        uint64_t part = 0;

        if (i == MAX_VERSION_PARTS || !str_to_u64(str_cut(&version, '.'), &part) ||
            part > UINT32_MAX) {
            return 0;
        }
        parts[i] = htobe32((uint32_t)part);
        significant = part != 0 ? i + 1 : significant;
    }
    return significant;
}

str_t trait_version_key(arena_t *arena, str_t version)
{
    uint32_t parts[MAX_VERSION_PARTS] = {};
    const size_t count = read_version(version, parts);

    return str_copy(arena, (str_t){(const char *)parts, count * sizeof(*parts)});
}

const char *trait_version_check(str_t version)
{
    return read_version(version, (uint32_t[MAX_VERSION_PARTS]){}) > 0 ? nullptr
                                                                      : "a version such as 6.3";
}

/* Systems append a charset or keywords, as in `en_US.UTF-8`, `en_US@rg=gb` and `zh_CN_#Hans`. */
static str_t bare_locale(str_t locale)
{
    locale = before_any(locale, ".@#");
    while (locale.len > 0 && locale.ptr[locale.len - 1] == '_') {
        locale.len--;
    }
    return locale;
}

/* Android puts it last, as in `sr_RS_#Latn`. Empty if the locale has none there. */
static str_t trailing_script(str_t locale)
{
    str_cut(&locale, '#');

    const str_t script = before_any(locale, "-_");

    return script.len == SCRIPT_LENGTH && word_is_plain(script, "") ? script : STR("");
}

str_t trait_locale(arena_t *arena, str_t locale)
{
    const str_t bare = bare_locale(locale);
    const str_t script = bare.len < MAX_LOCALE - SCRIPT_LENGTH ? trailing_script(locale) : STR("");
    const str_t whole = str_printf(arena, "%.*s-%.*s", STR_ARG(bare), STR_ARG(script));
    buf_t out = {.arena = arena};

    for (str_t rest = word_lower(arena, whole); rest.len > 0;) {
        const str_t part = before_any(rest, "-_");
        const size_t capitals = out.len == 0 ? 0 : part.len == 2 ? 2 : part.len == SCRIPT_LENGTH;
        const size_t taken = MIN(part.len + 1, rest.len);

        if (out.len > 0 && part.len > 0) {
            buf_add_char(&out, '-');
        }
        for (size_t i = 0; i < part.len; i++) {
            buf_add_char(&out,
                         (char)(i < capitals ? toupper((unsigned char)part.ptr[i]) : part.ptr[i]));
        }
        rest = (str_t){rest.ptr + taken, rest.len - taken};
    }
    return buf_str(&out);
}

const char *trait_locale_check(str_t locale)
{
    const str_t bare = bare_locale(locale);

    return word_is_plain(bare, "-_") && isalpha((unsigned char)bare.ptr[0]) &&
                   bare.len <= MAX_LOCALE
               ? nullptr
               : "a locale such as en or zh-CN";
}

const char *trait_platform_check(str_t platform)
{
    return word_is_plain(platform, "-_ ") && platform.len <= MAX_PLATFORM
               ? nullptr
               : "a word such as ios or android";
}

const char *trait_tag_check(str_t tag)
{
    return tag.len > 0 && tag.len <= MAX_TAG && !str_contains(tag, STR(","))
               ? nullptr
               : "1 to 64 bytes without a comma";
}
