#include "push/provider/probe.h"

#define ZEROS "00000000000000000000000000000000"

typedef struct {
    task_t *task;
    bool answered;
    verdict_t verdict;
} probe_t;

static void on_verdict(void *owner, const recipient_t *, const verdict_t *verdict)
{
    probe_t *probe = owner;

    probe->answered = true;
    probe->verdict = *verdict;
    probe->verdict.reason = str_copy(&probe->task->arena, verdict->reason);
}

static void on_room(void *)
{
}

verdict_t probe_provider(task_t *task, const provider_t *provider)
{
    const message_t message = {.body = {.given = true, .text = STR("belfry doctor")}};
    const envelope_t envelope = {.job = (uint64_t)clock_now(), .expires_at = clock_now() + HOUR};
    const recipient_t nobody = {.token = provider->type == PROVIDER_APNS ? STR(ZEROS ZEROS)
                                                                         : STR(ZEROS)};

    probe_t probe = {.task = task};
    struct event_base *base = event_base_new();
    link_t *link = link_open(base, provider, &(link_handler_t){on_verdict, on_room, &probe});

    link_send(link, message_render(&task->arena, &message, 0, &envelope, provider), &nobody, 1);
    while (!probe.answered) {
        event_base_loop(base, EVLOOP_ONCE);
    }
    link_close(link);
    event_base_free(base);
    return probe.verdict;
}
