#include "push/sender/dispatch.h"

#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/service.h"
#include "push/sender/guard.h"
#include "push/sender/outlet.h"

/* While anything waits: how often quota is asked for, and stopped runs are looked for. */
constexpr usec_t TICK = 10 * MILLISECOND;

struct dispatch {
    pthread_t thread;
    struct event_base *base;
    struct event *on_bell;
    struct event *on_tick;
    int bell; /* an eventfd, so that libevent needs no locks */
    outlet_t *outlets;

    atomic_bool refusing;
    _Atomic usec_t deadline; /* 0 until it is to stop */

    pthread_mutex_t lock; /* guards `inbox` */
    run_t *inbox;
    run_t **inbox_end;
};

static void empty_inbox(dispatch_t *dispatch)
{
    pthread_mutex_lock(&dispatch->lock);
    run_t *rest = dispatch->inbox;

    dispatch->inbox = nullptr;
    dispatch->inbox_end = &dispatch->inbox;
    pthread_mutex_unlock(&dispatch->lock);

    while (rest != nullptr) {
        run_t *run = rest;

        rest = run->next;
        outlet_add(&dispatch->outlets[run->provider->index], run);
    }
}

static void work(evutil_socket_t, short what, void *arg)
{
    dispatch_t *dispatch = arg;
    const usec_t deadline = dispatch->deadline;
    bool waiting = false;
    bool unanswered = false;

    if (what & EV_READ) {
        eventfd_read(dispatch->bell, &(eventfd_t){});
    }
    empty_inbox(dispatch);
    for (size_t i = 0; i < provider_count(); i++) {
        outlet_t *outlet = &dispatch->outlets[i];

        if (dispatch->refusing) {
            outlet_clear(outlet);
        } else if (what & EV_TIMEOUT) {
            outlet_sweep(outlet);
        }
        outlet_pump(outlet);
        waiting |= outlet->first != nullptr;
        unanswered |= link_pending(outlet->link) > 0;
    }

    if (deadline != 0 && (!unanswered || clock_steady() >= deadline)) {
        event_base_loopbreak(dispatch->base);
    } else if ((waiting || dispatch->refusing) && !evtimer_pending(dispatch->on_tick, nullptr)) {
        evtimer_add(dispatch->on_tick, &(struct timeval){.tv_usec = TICK});
    }
}

static void *run_loop(void *arg)
{
    dispatch_t *dispatch = arg;

    for (size_t i = 0; i < provider_count(); i++) {
        outlet_open(&dispatch->outlets[i], dispatch->base);
    }
    event_base_dispatch(dispatch->base);
    for (size_t i = 0; i < provider_count(); i++) {
        outlet_close(&dispatch->outlets[i]);
    }
    return nullptr;
}

dispatch_t *dispatch_start(lane_kind_t lane, void (*on_batch_decided)(void *arg), void *arg)
{
    dispatch_t *dispatch = heap_zeroed(1, sizeof(*dispatch));

    dispatch->outlets = heap_zeroed(provider_count() + 1, sizeof(outlet_t));
    for (size_t i = 0; i < provider_count(); i++) {
        dispatch->outlets[i] = (outlet_t){.provider = provider_at(i),
                                          .lane = lane,
                                          .on_batch_decided = on_batch_decided,
                                          .arg = arg};
    }

    pthread_mutex_init(&dispatch->lock, nullptr);
    dispatch->inbox_end = &dispatch->inbox;
    dispatch->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    dispatch->base = event_base_new();
    ENSURE(dispatch->bell >= 0 && dispatch->base != nullptr);
    dispatch->on_bell =
        event_new(dispatch->base, dispatch->bell, EV_READ | EV_PERSIST, work, dispatch);
    dispatch->on_tick = evtimer_new(dispatch->base, work, dispatch);
    ENSURE(dispatch->on_bell != nullptr && dispatch->on_tick != nullptr);
    event_add(dispatch->on_bell, nullptr);
    dispatch->thread = service_thread(lane_names[lane], run_loop, dispatch);
    return dispatch;
}

void dispatch_hand(dispatch_t *dispatch, run_t *runs)
{
    run_t **end = nullptr;

    if (runs == nullptr) {
        return;
    }
    for (run_t *run = runs; run != nullptr; run = run->next) {
        dispatch->outlets[run->provider->index].waiting += run->left;
        end = &run->next;
    }

    pthread_mutex_lock(&dispatch->lock);
    *dispatch->inbox_end = runs;
    dispatch->inbox_end = end;
    pthread_mutex_unlock(&dispatch->lock);
    eventfd_write(dispatch->bell, 1);
}

backlog_t dispatch_backlog(const dispatch_t *dispatch)
{
    const size_t nearly_dry = (size_t)push_settings.slice_size / 8;
    backlog_t backlog = {};

    for (size_t i = 0; i < provider_count(); i++) {
        const outlet_t *outlet = &dispatch->outlets[i];
        const size_t waiting = outlet->waiting;
        const bool slow = outlet->slow;

        *(slow ? &backlog.stuck : &backlog.flowing) += waiting;
        if ((slow && waiting > nearly_dry) || guard_allowance(outlet->provider) == 0) {
            backlog.blocked |= (uint64_t)1 << i;
        }
    }
    return backlog;
}

void dispatch_refuse(dispatch_t *dispatch)
{
    dispatch->refusing = true;
    eventfd_write(dispatch->bell, 1);
}

void dispatch_stop(dispatch_t *dispatch, usec_t deadline)
{
    dispatch->deadline = deadline;
    eventfd_write(dispatch->bell, 1);
    pthread_join(dispatch->thread, nullptr);

    event_free(dispatch->on_tick);
    event_free(dispatch->on_bell);
    event_base_free(dispatch->base);
    close(dispatch->bell);
    pthread_mutex_destroy(&dispatch->lock);
    free(dispatch->outlets);
    free(dispatch);
}
