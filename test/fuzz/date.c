/* Dates as people spell them, and RFC 3339. */
#include "fuzz.h"

#include "import/date.h"

const str_t seeds[] = {
    SEED("2030-01-31T09:00:00.123456789+08:00"),
    SEED("9999-12-31T23:59:59Z"),
    SEED("1970-01-01 00:00:00,5 GMT-0130"),
    SEED("Thu, 31 Jan 2030 9:05 pm UTC"),
    SEED("13/02/2030 09:00"),
    SEED("01.02.30"),
    SEED("2030年1月31日"),
    SEED("20300131"),
    SEED("1700000000000000"),
    {},
};

/* Whatever is read can be shown, and read back to the millisecond. */
static void ensure_showable(task_t *task, usec_t time)
{
    buf_t text = {.arena = &task->arena};
    usec_t again = 0;

    ENSURE(time >= 0);
    clock_format(&text, time);
    ENSURE(clock_parse(buf_str(&text), &again) && again == time - time % MILLISECOND);
}

static void check(task_t *task, str_t input)
{
    const char *text = str_copy(&task->arena, input).ptr;
    usec_t times[3] = {};
    bool read[3];

    if (clock_parse(input, &times[0])) {
        ensure_showable(task, times[0]);
    }
    for (date_order_t order = DATES_UNSAID; order <= DATES_MONTH_FIRST; order++) {
        read[order] = date_read(text, order, &times[order]) == nullptr;
        if (read[order]) {
            ensure_showable(task, times[order]);
        }
    }

    /* What is taken without a stated order is the reading of one of the orders. */
    ENSURE(!read[DATES_UNSAID] ||
           (read[DATES_DAY_FIRST] && times[DATES_DAY_FIRST] == times[DATES_UNSAID]) ||
           (read[DATES_MONTH_FIRST] && times[DATES_MONTH_FIRST] == times[DATES_UNSAID]));
}
