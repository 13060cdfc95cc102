#include "push/quiet.h"

static bool parse_time_of_day(str_t text, usec_t *time)
{
    uint64_t hour = 0;
    uint64_t minute = 0;
    const bool ok = text.len == sizeof("22:00") - 1 && text.ptr[2] == ':' &&
                    str_to_u64(str_cut(&text, ':'), &hour) && str_to_u64(text, &minute);

    *time = (usec_t)hour * HOUR + (usec_t)minute * MINUTE;
    return ok && hour < 24 && minute < 60;
}

bool quiet_parse(str_t text, quiet_t *quiet)
{
    *quiet = (quiet_t){};
    return str_is(text, "none") ||
           (parse_time_of_day(str_cut(&text, '-'), &quiet->from) &&
            parse_time_of_day(text, &quiet->until) && quiet->from != quiet->until);
}

const char *quiet_check(str_t text)
{
    return quiet_parse(text, &(quiet_t){}) ? nullptr
                                           : "two different times such as 22:00-08:00, or none";
}

usec_t quiet_end(quiet_t quiet, usec_t wall)
{
    const usec_t length = (quiet.until - quiet.from + DAY) % DAY;
    const usec_t into = (wall % DAY - quiet.from + DAY) % DAY;

    return into < length ? wall + length - into : wall;
}
