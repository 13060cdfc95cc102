#include "import/date.h"

#include <ctype.h>
#include <strings.h>

/*
 * For strptime(), where a space stands for any white space or none, and %b for a month's full or
 * short name in any letter case. Each table ends in null.
 */
static const char *const clear_dates[] = {
    "%Y-%m-%d",    "%Y/%m/%d",      "%Y.%m.%d",    "%d %b %Y",     "%d %b, %Y",  "%d-%b-%Y",
    "%d/%b/%Y",    "%d-%b-%y",      "%b %d, %Y",   "%b %d %Y",     "%b. %d, %Y", "%a, %d %b %Y",
    "%a %d %b %Y", "%a, %b %d, %Y", "%a %b %d %Y", "%Y年%m月%d日", nullptr,
};

/* Whoever writes dots puts the day first. */
static const char *const day_first_dates[] = {"%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", nullptr};
static const char *const month_first_dates[] = {"%m/%d/%Y", "%m-%d-%Y", nullptr};

/* With a short year, 12/11/10 has three readings. These are tried only once the order is said. */
static const char *const short_dates[][5] = {
    [DATES_DAY_FIRST] = {"%d/%m/%y", "%d-%m-%y", "%d.%m.%y", nullptr},
    [DATES_MONTH_FIRST] = {"%m/%d/%y", "%m-%d-%y", "%m.%d.%y", "%m.%d.%Y", nullptr},
};

static const char *const times[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", nullptr};

static const char *skip_spaces(const char *rest)
{
    return rest + strspn(rest, " ");
}

/* Returns what follows the time of day, or null. */
static const char *take_time_of_day(const char *rest, usec_t *time)
{
    for (const char *const *format = times; *format != nullptr; format++) {
        struct tm fields = {};
        const char *after = strptime(rest, *format, &fields);

        if (after == nullptr) {
            continue;
        }
        *time += fields.tm_hour * HOUR + fields.tm_min * MINUTE + fields.tm_sec * SECOND;
        if (strcmp(*format, "%H:%M:%S") == 0 && (*after == '.' || *after == ',')) {
            for (usec_t unit = SECOND / 10; isdigit((uint8_t)*++after); unit /= 10) {
                *time += (*after - '0') * unit;
            }
        }
        return after;
    }
    return nullptr;
}

/* A zone's abbreviation is not taken: CST alone is three different zones. */
static bool take_zone(const char *rest, usec_t *time)
{
    struct tm fields = {};

    rest = skip_spaces(rest);
    if (strncasecmp(rest, "UTC", 3) == 0 || strncasecmp(rest, "GMT", 3) == 0) {
        rest += 3;
    }
    if (*rest == '\0' || strcmp(rest, "z") == 0) {
        return true;
    }
    rest = strptime(rest, "%z", &fields);
    *time -= fields.tm_gmtoff * SECOND;
    return rest != nullptr && *rest == '\0';
}

static bool read_as(const char *text, const char *format, usec_t *time)
{
    struct tm fields = {};
    const char *rest = strptime(text, format, &fields);
    const int day = fields.tm_mday;

    if (rest == nullptr || (*rest != '\0' && strchr("Tt, ", *rest) == nullptr)) {
        return false;
    }

    /* timegm() turns 30 February into a day of March. */
    *time = timegm(&fields) * SECOND;
    if (fields.tm_mday != day) {
        return false;
    }
    if (*rest != '\0') {
        rest = take_time_of_day(rest + 1, time);
    }
    return rest != nullptr && take_zone(rest, time) && *time >= 0 && *time < YEAR_10000;
}

static bool read_as_any(const char *text, const char *const *formats, usec_t *time)
{
    while (*formats != nullptr && !read_as(text, *formats, time)) {
        formats++;
    }
    return *formats != nullptr;
}

/* 20300131, or a Unix time, whose number of digits tells its unit. */
static bool read_digits(const char *text, usec_t *time)
{
    const size_t digits = strlen(text);
    uint64_t number = 0;

    if (!str_to_u64(str_from(text), &number)) {
        return false;
    }
    if (digits == 8) {
        return read_as(text, "%Y%m%d", time);
    }

    if (digits != 9 && digits != 10 && digits != 13 && digits != 16) {
        return false;
    }
    *time = (usec_t)number * (digits <= 10 ? SECOND : digits == 13 ? MILLISECOND : 1);
    return true;
}

static const char *read_unsaid(const char *text, usec_t *time)
{
    usec_t day_first = 0;
    usec_t month_first = 0;
    const bool is_day_first = read_as_any(text, day_first_dates, &day_first);
    const bool is_month_first = read_as_any(text, month_first_dates, &month_first);

    if (is_day_first != is_month_first || (is_day_first && day_first == month_first)) {
        *time = is_day_first ? day_first : month_first;
        return nullptr;
    }
    if (is_day_first || read_as_any(text, short_dates[DATES_DAY_FIRST], time) ||
        read_as_any(text, short_dates[DATES_MONTH_FIRST], time)) {
        return "is ambiguous: say which comes first with --dates dmy or --dates mdy";
    }
    return "is not a time from 1970 on, such as 2030-01-31 09:00:00, with an offset for any zone";
}

const char *date_read(const char *text, date_order_t order, usec_t *time)
{
    if (clock_parse(str_from(text), time) || read_digits(text, time) ||
        read_as_any(text, clear_dates, time)) {
        return nullptr;
    }
    if (order == DATES_UNSAID) {
        return read_unsaid(text, time);
    }
    if (read_as_any(text, order == DATES_DAY_FIRST ? day_first_dates : month_first_dates, time) ||
        read_as_any(text, short_dates[order], time)) {
        return nullptr;
    }
    return order == DATES_DAY_FIRST ? "is not a time such as 31/01/2030 09:00"
                                    : "is not a time such as 01/31/2030 09:00";
}
