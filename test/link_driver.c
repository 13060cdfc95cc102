/*
 * Drives links without a queue or a database, for the vendors' tests and benchmark.
 *
 * usage: link_driver CONFIG. Each line of input is a JSON order, and yields one line of verdicts.
 * It is linked with --wrap=clock_now, so that an order can move the wall clock.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/emit.h"
#include "http/input.h"
#include "push/provider/provider.h"

constexpr int BATCH = 1000;
constexpr int TOKEN_SIZE = 64;

typedef struct {
    value_t provider, message, locale, job, ttl_ms, verbatim, tokens, count, clock_offset_s;
} order_t;

static const field_t order_fields[] = {
    {FIELD(order_t, provider, TEXT), .flags = FIELD_REQUIRED},
    {FIELD(order_t, message, OBJECT), .flags = FIELD_REQUIRED, .shape = &message_shape},
    {FIELD(order_t, locale, TEXT)},
    {FIELD(order_t, job, INT), .flags = FIELD_REQUIRED},
    {FIELD(order_t, ttl_ms, INT), .flags = FIELD_REQUIRED},
    {FIELD(order_t, verbatim, BOOL)},
    {FIELD(order_t, tokens, TEXT), .flags = FIELD_LIST},
    {FIELD(order_t, count, INT),
     .doc = "So many made-up tokens; their acceptance is only counted."},
    {FIELD(order_t, clock_offset_s, INT)},
    {},
};

static const shape_t order_shape = {.size = sizeof(order_t), .parts = {order_fields}};

static struct {
    const order_t *order;
    link_t *link;
    const rendered_t *message;
    char *made_up;
    size_t total;
    size_t sent;
    size_t answered;
    size_t accepted;
    buf_t out;
} run;

static usec_t clock_offset;

usec_t __real_clock_now(void);
usec_t __wrap_clock_now(void);

usec_t __wrap_clock_now(void)
{
    return __real_clock_now() + clock_offset;
}

static void on_verdict(void *, const recipient_t *recipient, const verdict_t *verdict)
{
    static const char *const kinds[] = {"accepted", "dead",   "maybe_dead",
                                        "retry",    "config", "payload"};

    run.answered++;
    run.accepted += verdict->kind == VERDICT_ACCEPTED;
    if (verdict->kind == VERDICT_ACCEPTED && run.order->count.given) {
        return;
    }
    emit_data_key(&run.out, recipient->token);
    emit_open(&run.out, nullptr, '{');
    emit_text(&run.out, "kind", kinds[verdict->kind]);
    emit_int(&run.out, "status", verdict->status);
    emit_str(&run.out, "reason", verdict->reason);
    emit_int(&run.out, "dead_since_ms", verdict->dead_since / MILLISECOND);
    emit_int(&run.out, "retry_after_ms", verdict->retry_after / MILLISECOND);
    emit_bool(&run.out, "unsent", verdict->unsent);
    emit_close(&run.out, '}');
}

static str_t token_at(size_t index)
{
    return run.order->count.given ? (str_t){run.made_up + index * TOKEN_SIZE, TOKEN_SIZE}
                                  : run.order->tokens.items[index].text;
}

static void on_room(void *)
{
    recipient_t batch[BATCH];

    while (run.link != nullptr && run.sent < run.total && link_room(run.link) > 0) {
        const size_t count = MIN(MIN(link_room(run.link), run.total - run.sent), BATCH);

        for (size_t i = 0; i < count; i++, run.sent++) {
            batch[i] = (recipient_t){.token = token_at(run.sent), .device = run.sent + 1};
        }
        link_send(run.link, run.message, batch, count);
    }
}

static char *make_up_tokens(arena_t *arena, size_t count)
{
    char *digits = arena_alloc(arena, count * TOKEN_SIZE);

    for (size_t i = 0; i < count * TOKEN_SIZE; i += 16) {
        uint64_t bits = str_hash(STR_OF(i), 0);

        for (size_t j = 0; j < 16; j++, bits >>= 4) {
            digits[i + j] = "0123456789abcdef"[bits & 0xf];
        }
    }
    return digits;
}

static bool obey(task_t *task, struct event_base *base, link_t **links, const order_t *order)
{
    const provider_t *provider = provider_find(order->provider.text);
    const message_t *message = order->message.object;

    clock_offset = order->clock_offset_s.number * SECOND;

    const envelope_t envelope = {.job = (uint64_t)order->job.number,
                                 .expires_at = clock_now() + order->ttl_ms.number * MILLISECOND,
                                 .verbatim = order->verbatim.flag};

    ENSURE(provider != nullptr);
    if (!message_check(task, message, &envelope, provider)) {
        return false;
    }
    if (links[provider->index] == nullptr) {
        links[provider->index] =
            link_open(base, provider, &(link_handler_t){on_verdict, on_room, nullptr});
    }

    run.order = order;
    run.link = links[provider->index];
    run.message = message_render(&task->arena, message,
                                 message_variant(message, order->locale.text), &envelope, provider);
    run.total = order->count.given ? (size_t)order->count.number : order->tokens.count;
    run.made_up = make_up_tokens(&task->arena, (size_t)order->count.number);
    run.sent = run.answered = run.accepted = 0;

    const usec_t start = clock_steady();

    emit_open(&run.out, "verdicts", '{');
    event_base_loop(base, EVLOOP_NONBLOCK);
    on_room(nullptr);
    while (run.answered < run.total) {
        event_base_loop(base, EVLOOP_ONCE);
    }
    emit_close(&run.out, '}');
    emit_int(&run.out, "accepted", (int64_t)run.accepted);
    emit_int(&run.out, "elapsed_us", clock_steady() - start);
    run.link = nullptr;
    return true;
}

static void serve(task_t *task, struct event_base *base, link_t **links)
{
    char *line = nullptr;
    size_t capacity = 0;

    while (getline(&line, &capacity, stdin) > 0) {
        const order_t *order = input_from_json(task, &order_shape, str_from(line));

        run.out.len = 0;
        emit_open(&run.out, nullptr, '{');
        if (order == nullptr || !obey(task, base, links, order)) {
            emit_text(&run.out, "problem", task->problem.detail);
        }
        emit_close(&run.out, '}');
        puts(buf_text(&run.out));
        fflush(stdout);
        task_reset(task);
    }
    free(line);
}

int main(int argc, char **argv)
{
    const settings_section_t *const sections[] = {&provider_section, nullptr};
    link_t *links[PROVIDER_MAX_COUNT] = {};
    task_t task = {};

    signal(SIGPIPE, SIG_IGN);
    if (argc != 2 || !settings_load(&task, sections, argv[1]) || !providers_load(&task)) {
        fprintf(stderr, "link_driver: %s\n", task.problem.detail);
        task_free(&task);
        return EXIT_FAILURE;
    }

    struct event_base *base = event_base_new();

    serve(&task, base, links);
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        if (links[i] != nullptr) {
            link_close(links[i]);
        }
    }
    event_base_free(base);
    task_free(&task);
    return EXIT_SUCCESS;
}
