#include "base/log_outlet.h"

#include <errno.h>
#include <log4c.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/log_line.h"

constexpr usec_t RETRY_INTERVAL = 250 * MILLISECOND;

/* A buffer that a stall has made larger than this is given back. */
constexpr size_t KEPT_CAPACITY = MIB;

struct log_outlet {
    const char *name;
    log_write_t *write;
    void *target;
    log_complain_t *complain;
    log4c_appender_t *appender;
    pthread_t thread;
    bool failing;

    pthread_mutex_t lock; /* guards the rest, and is never held across a write */
    pthread_cond_t changed;
    buf_t queued;
    buf_t taken;
    str_t unwritten; /* the end of `taken` */
    bool closing;
};

/*
 * log4c is set up in code, because log4c_init() reads a log4crc from the working directory. Its own
 * appenders truncate or rotate at every start and cannot be shared between processes. An event here
 * is a batch of finished lines, which goes straight to the appender: a category would copy it
 * twice.
 */
static const char *format_as_is(const log4c_layout_t *, const log4c_logging_event_t *event)
{
    return event->evt_msg;
}

static int append(log4c_appender_t *appender, const log4c_logging_event_t *event)
{
    const log_outlet_t *outlet = log4c_appender_get_udata(appender);

    return (int)outlet->write(outlet->target,
                              (str_t){event->evt_rendered_msg, event->evt_buffer.buf_size});
}

static log4c_appender_t *make_appender(log_outlet_t *outlet)
{
    static const log4c_layout_type_t layout_type = {.name = "as_is", .format = format_as_is};
    static const log4c_appender_type_t appender_type = {.name = "outlet", .append = append};
    log4c_layout_t *layout = log4c_layout_get(outlet->name);
    log4c_appender_t *appender = log4c_appender_get(outlet->name);

    log4c_layout_set_type(layout, &layout_type);
    log4c_appender_set_type(appender, &appender_type);
    log4c_appender_set_layout(appender, layout);
    log4c_appender_set_udata(appender, outlet);
    return appender;
}

static size_t write_some(log_outlet_t *outlet, str_t lines)
{
    log4c_logging_event_t event = {.evt_category = outlet->name,
                                   .evt_priority = LOG4C_PRIORITY_INFO,
                                   .evt_msg = lines.ptr,
                                   .evt_buffer = {.buf_size = lines.len}};
    const int written = log4c_appender_append(outlet->appender, &event);

    if (written <= 0 && !outlet->failing) {
        outlet->complain(outlet->name, errno);
    }
    outlet->failing = written <= 0;
    return (size_t)MAX(written, 0);
}

/* Called with the lock held. False once the outlet is closing and nothing waits. */
static bool wait_for_lines(log_outlet_t *outlet)
{
    if (outlet->unwritten.len > 0) {
        return true;
    }
    if (outlet->taken.capacity > KEPT_CAPACITY) {
        buf_free(&outlet->taken);
    }
    while (outlet->queued.len == 0 && !outlet->closing) {
        pthread_cond_wait(&outlet->changed, &outlet->lock);
    }

    const buf_t emptied = {.ptr = outlet->taken.ptr, .capacity = outlet->taken.capacity};

    outlet->taken = outlet->queued;
    outlet->queued = emptied;
    outlet->unwritten = buf_str(&outlet->taken);
    return outlet->unwritten.len > 0;
}

static void *run_outlet(void *arg)
{
    log_outlet_t *outlet = arg;
    bool given_up = false;

    pthread_mutex_lock(&outlet->lock);
    while (!given_up && wait_for_lines(outlet)) {
        const str_t lines = outlet->unwritten;
        const bool last_try = outlet->closing;

        pthread_mutex_unlock(&outlet->lock);
        const size_t written = write_some(outlet, lines);

        given_up = written == 0 && last_try;
        if (written == 0 && !last_try) {
            clock_sleep(RETRY_INTERVAL);
        }
        pthread_mutex_lock(&outlet->lock);
        outlet->unwritten = (str_t){lines.ptr + written, lines.len - written};
    }
    pthread_mutex_unlock(&outlet->lock);
    return nullptr;
}

log_outlet_t *log_outlet_open(const char *name, log_write_t *write, void *target,
                              log_complain_t *complain)
{
    log_outlet_t *outlet = heap_zeroed(1, sizeof(*outlet));

    *outlet = (log_outlet_t){.name = name,
                             .write = write,
                             .target = target,
                             .complain = complain,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .changed = PTHREAD_COND_INITIALIZER};
    outlet->appender = make_appender(outlet);

    const int error = pthread_create(&outlet->thread, nullptr, run_outlet, outlet);

    ENSURE(error == 0);
    pthread_setname_np(outlet->thread, "log_outlet");
    return outlet;
}

uint64_t log_outlet_put(log_outlet_t *outlet, str_t lines, size_t room)
{
    pthread_mutex_lock(&outlet->lock);
    const size_t waiting = outlet->queued.len + outlet->unwritten.len;
    const str_t fitting = log_lines_within(lines, room - MIN(waiting, room));

    buf_add(&outlet->queued, fitting);
    pthread_mutex_unlock(&outlet->lock);

    if (fitting.len > 0) {
        pthread_cond_signal(&outlet->changed);
    }
    return log_lines_count((str_t){lines.ptr + fitting.len, lines.len - fitting.len});
}

bool log_outlet_close(log_outlet_t *outlet, usec_t deadline, uint64_t *lost)
{
    const struct timespec until = clock_timespec(deadline);

    pthread_mutex_lock(&outlet->lock);
    outlet->closing = true;
    pthread_mutex_unlock(&outlet->lock);
    pthread_cond_signal(&outlet->changed);

    const bool ended = pthread_timedjoin_np(outlet->thread, nullptr, &until) == 0;

    pthread_mutex_lock(&outlet->lock);
    *lost = log_lines_count(outlet->unwritten) + log_lines_count(buf_str(&outlet->queued));
    pthread_mutex_unlock(&outlet->lock);

    if (!ended) {
        pthread_detach(outlet->thread);
        return false;
    }
    buf_free(&outlet->queued);
    buf_free(&outlet->taken);
    free(outlet);
    return true;
}
