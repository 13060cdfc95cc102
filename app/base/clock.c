#include "base/clock.h"

#include <errno.h>

static usec_t read_clock(clockid_t which)
{
    struct timespec now;

    clock_gettime(which, &now);
    return now.tv_sec * SECOND + now.tv_nsec / 1000;
}

usec_t clock_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

usec_t clock_steady(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

struct timespec clock_timespec(usec_t time)
{
    return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND * 1000};
}

void clock_sleep(usec_t duration)
{
    struct timespec left = clock_timespec(MAX(duration, 0));

    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

void clock_format(buf_t *out, usec_t time)
{
    /* Log lines come many to a second, and gmtime_r() takes a process-wide lock. */
    static thread_local struct {
        time_t second;
        char text[sizeof("2000-01-01T00:00:00.")];
    } last = {.second = -1};

    const time_t second = time / SECOND;
    const int milli = (int)(time % SECOND / MILLISECOND);
    const char tail[] = {(char)('0' + milli / 100), (char)('0' + milli / 10 % 10),
                         (char)('0' + milli % 10), 'Z'};

    if (second != last.second) {
        struct tm fields;

        strftime(last.text, sizeof(last.text), "%Y-%m-%dT%H:%M:%S.", gmtime_r(&second, &fields));
        last.second = second;
    }
    buf_add(out, (str_t){last.text, sizeof(last.text) - 1});
    buf_add(out, STR_OF(tail));
}

/* Takes `digits` digits that make at most `most`, then one of `separators` if that is not null. */
static bool take_part(str_t *rest, size_t digits, uint64_t most, const char *separators, int *part)
{
    const size_t len = digits + (separators != nullptr);
    uint64_t number = 0;

    if (rest->len < len || !str_to_u64((str_t){rest->ptr, digits}, &number) || number > most) {
        return false;
    }
    if (separators != nullptr &&
        memchr(separators, rest->ptr[digits], strlen(separators)) == nullptr) {
        return false;
    }

    *part = (int)number;
    *rest = (str_t){rest->ptr + len, rest->len - len};
    return true;
}

static bool take_date_and_time(str_t *rest, usec_t *time)
{
    struct tm fields = {};
    int year = 0;
    int month = 0;
    int day = 0;

    if (!take_part(rest, 4, 9999, "-", &year) || !take_part(rest, 2, 12, "-", &month) ||
        !take_part(rest, 2, 31, "Tt ", &day) || !take_part(rest, 2, 23, ":", &fields.tm_hour) ||
        !take_part(rest, 2, 59, ":", &fields.tm_min) ||
        !take_part(rest, 2, 59, nullptr, &fields.tm_sec)) {
        return false;
    }

    fields.tm_year = year - 1900;
    fields.tm_mon = month - 1;
    fields.tm_mday = day;
    *time = timegm(&fields) * SECOND;

    /* timegm() turns 30 February into a day of March. */
    return month > 0 && fields.tm_mday == day;
}

static bool take_fraction(str_t *rest, usec_t *time)
{
    const size_t len_before = rest->len;
    int digit = 0;

    if (!str_take_prefix(rest, ".")) {
        return true;
    }
    for (usec_t unit = SECOND / 10; take_part(rest, 1, 9, nullptr, &digit); unit /= 10) {
        *time += digit * unit;
    }
    return rest->len < len_before - 1;
}

static bool take_offset(str_t *rest, usec_t *time)
{
    int hours = 0;
    int minutes = 0;

    if (str_take_prefix(rest, "Z") || str_take_prefix(rest, "z")) {
        return true;
    }

    const bool east = str_take_prefix(rest, "+");

    if ((!east && !str_take_prefix(rest, "-")) || !take_part(rest, 2, 23, ":", &hours) ||
        !take_part(rest, 2, 59, nullptr, &minutes)) {
        return false;
    }
    *time += (east ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
    return true;
}

bool clock_parse(str_t text, usec_t *time)
{
    return take_date_and_time(&text, time) && take_fraction(&text, time) &&
           take_offset(&text, time) && text.len == 0 && *time >= 0 && *time < YEAR_10000;
}
