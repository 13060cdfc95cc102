#include "monitor/logs/filter.h"

#include <ctype.h>

#include "base/log_line.h"

bool log_filter_is_status(str_t text)
{
    bool ok = text.len == 3;

    for (size_t i = 0; ok && i < text.len; i++) {
        ok = isdigit((uint8_t)text.ptr[i]) || tolower((uint8_t)text.ptr[i]) == 'x';
    }
    return ok;
}

static bool status_matches(str_t wanted, str_t status)
{
    bool ok = wanted.len == status.len;

    for (size_t i = 0; ok && i < wanted.len; i++) {
        ok = wanted.ptr[i] == status.ptr[i] || !isdigit((uint8_t)wanted.ptr[i]);
    }
    return ok;
}

/* A part of the route in braces matches any part of what is wanted. */
static bool route_matches(str_t wanted, str_t route)
{
    while (wanted.len > 0 && route.len > 0) {
        const str_t wanted_part = str_cut(&wanted, '/');
        const str_t part = str_cut(&route, '/');

        if (!str_equal(wanted_part, part) && !str_contains(part, STR("{"))) {
            return false;
        }
    }
    return wanted.len == 0 && route.len == 0;
}

static bool has(str_t head, str_t key, str_t wanted, bool (*matches)(str_t wanted, str_t found))
{
    return wanted.len == 0 || matches(wanted, log_line_member(head, key));
}

static bool is_in_time(const log_filter_t *filter, str_t head)
{
    usec_t time = 0;

    if (filter->since == 0 && filter->until == 0) {
        return true;
    }
    return clock_parse(log_line_member(head, LOG_KEY("time")), &time) && time >= filter->since &&
           (filter->until == 0 || time < filter->until);
}

bool log_filter_picks(const log_filter_t *filter, str_t line)
{
    const str_t head = log_line_head(line);

    return has(head, LOG_KEY("request_id"), filter->request, str_equal) &&
           has(head, LOG_KEY("user"), filter->user, str_equal) &&
           has(head, LOG_KEY("status"), filter->status, status_matches) &&
           has(head, LOG_KEY("route"), filter->route, route_matches) &&
           has(head, LOG_KEY("method"), filter->method, str_equal) &&
           has(head, LOG_KEY("host"), filter->host, str_equal) && is_in_time(filter, head);
}
