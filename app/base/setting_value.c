#include "base/setting_value.h"

#include <inttypes.h>
#include <stdckdint.h>

typedef struct {
    const char *suffix; /* Null ends the table */
    int64_t factor;
} unit_t;

/* From small to large. */
static const unit_t no_units[] = {{"", 1}, {}};
static const unit_t size_units[] = {{"", 1}, {"K", 1 << 10}, {"M", 1 << 20}, {"G", 1 << 30}, {}};
static const unit_t time_units[] = {{"ms", MILLISECOND}, {"s", SECOND}, {"m", MINUTE},
                                    {"h", HOUR},         {"d", DAY},    {}};

static bool parse_amount(str_t text, const unit_t *units, int64_t *amount)
{
    if (str_is(text, "0")) {
        *amount = 0;
        return true;
    }

    for (const unit_t *unit = units; unit->suffix != nullptr; unit++) {
        const size_t digits = text.len - MIN(text.len, strlen(unit->suffix));

        if (str_is_any_case((str_t){text.ptr + digits, text.len - digits}, unit->suffix) &&
            str_to_i64(str_trim((str_t){text.ptr, digits}), amount)) {
            return !ckd_mul(amount, *amount, unit->factor);
        }
    }
    return false;
}

static const char *format_amount(arena_t *arena, const unit_t *units, int64_t amount)
{
    const unit_t *unit = units;

    while (unit[1].suffix != nullptr && amount != 0 && amount % unit[1].factor == 0) {
        unit++;
    }
    return str_printf(arena, "%" PRId64 "%s", amount / unit->factor, unit->suffix).ptr;
}

static const char *store_amount(arena_t *keep, const setting_t *setting, int64_t *member,
                                str_t text, const unit_t *units, const char *form)
{
    if (!parse_amount(text, units, member)) {
        return form;
    }
    if (*member < setting->min) {
        return str_printf(keep, "at least %s", format_amount(keep, units, setting->min)).ptr;
    }
    if (setting->max != 0 && *member > setting->max) {
        return str_printf(keep, "at most %s", format_amount(keep, units, setting->max)).ptr;
    }
    return nullptr;
}

static const char *store_text(arena_t *keep, const setting_t *setting, const char **member,
                              str_t text, const char *folder)
{
    if (text.len == 0) {
        *member = nullptr;
    } else if (setting->type == SETTING_PATH && text.ptr[0] != '/') {
        *member = str_printf(keep, "%s/%.*s", folder, STR_ARG(text)).ptr;
    } else if (text.len < (size_t)setting->min) {
        return str_printf(keep, "at least %" PRId64 " characters long", setting->min).ptr;
    } else {
        *member = str_copy(keep, text).ptr;
    }
    return nullptr;
}

static const char *store_list(arena_t *keep, setting_list_t *member, str_t text)
{
    *member = (setting_list_t){.at = ARENA_NEW(keep, const char *, text.len / 2 + 1)};

    while (text.len > 0) {
        const str_t element = str_trim(str_cut(&text, ','));

        if (element.len > 0) {
            member->at[member->count++] = str_copy(keep, element).ptr;
        }
    }
    return nullptr;
}

static const char *store_flag(bool *member, str_t text)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (str_is_any_case(text, words[i])) {
            *member = i % 2 == 1;
            return nullptr;
        }
    }
    return "yes or no";
}

static const char *store_choice(arena_t *keep, const setting_t *setting, int *member, str_t text)
{
    buf_t form = {.arena = keep};

    *member = str_index(text, setting->choices);
    if (*member >= 0) {
        return nullptr;
    }
    for (size_t i = 0; setting->choices[i] != nullptr; i++) {
        buf_printf(&form, "%s%s", i == 0 ? "one of " : ", ", setting->choices[i]);
    }
    return buf_text(&form);
}

const char *setting_store(arena_t *keep, const setting_t *setting, void *values, str_t text,
                          const char *folder)
{
    void *member = (char *)values + setting->offset;

    switch (setting->type) {
    case SETTING_TEXT:
    case SETTING_PATH:
        return store_text(keep, setting, member, text, folder);
    case SETTING_LIST:
        return store_list(keep, member, text);
    case SETTING_FLAG:
        return store_flag(member, text);
    case SETTING_NUMBER:
        return store_amount(keep, setting, member, text, no_units, "a whole number");
    case SETTING_SIZE:
        return store_amount(keep, setting, member, text, size_units, "a size such as 64M");
    case SETTING_DURATION:
        return store_amount(keep, setting, member, text, time_units, "a duration such as 30s");
    case SETTING_CHOICE:
        return store_choice(keep, setting, member, text);
    }
    return "of a known type";
}
