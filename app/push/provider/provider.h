/*
 * The sender's view of a push vendor: a link that takes recipients and gives each one a verdict.
 *
 * A link connects, keeps its credential fresh, times out, and resends what the vendor provably did
 * not process. When to try again, how fast to go and whether to believe a dead token are the
 * caller's business.
 */
#pragma once

#include <event2/event.h>

#include "push/provider/message.h"

constexpr int PROVIDER_MAX_TOKEN = 512; /* bytes */
constexpr int VERDICT_MAX_REASON = 120;

/*
 * Puts a token into the one form in which it is stored and sent, in `arena` if it changes. Returns
 * null, or what a right token looks like.
 */
const char *provider_normalize_token(arena_t *arena, const provider_t *provider, str_t *token);

/* For a token whose provider is not known: the other form in which it may be stored. */
str_t provider_respell_token(arena_t *arena, str_t token);

/* Reads every provider's keys and roots. Call it once, before any link is opened. */
[[nodiscard]] bool providers_load(task_t *task);

typedef enum {
    VERDICT_ACCEPTED,
    VERDICT_DEAD,       /* the token is dead */
    VERDICT_MAYBE_DEAD, /* a dead token and a wrong setting give this same reply */
    VERDICT_RETRY,
    VERDICT_CONFIG,  /* the operator must act; the token is not at fault, and nothing was sent */
    VERDICT_PAYLOAD, /* this message will never go to this recipient */
} verdict_kind_t;

typedef struct {
    verdict_kind_t kind;
    uint16_t status;    /* of the HTTP reply; 0 if there was none */
    str_t reason;       /* the vendor's word or code, or what broke; empty when accepted */
    const char *advice; /* CONFIG: what the operator should look at, or null */
    usec_t dead_since;  /* DEAD: the vendor's time for it, or 0 if it gave none */
    usec_t retry_after; /* RETRY: the least wait that the vendor asks for, or 0 */
    bool unsent;        /* RETRY: it never left this host, so it need not count as an attempt */
} verdict_t;

typedef struct {
    str_t token; /* normalised; borrowed until the verdict */

    /*
     * Any number that is this recipient's alone within the job. With the job's id it makes the
     * request id, which is therefore the same for each retry and after a crash.
     */
    uint64_t device;

    void *context; /* these two are the caller's own */
    size_t index;
} recipient_t;

/* Both are called from the event loop, never from inside link_send(), and both may call that. */
typedef struct {
    /* Exactly once for each recipient. The arguments last only for the call. */
    void (*on_verdict)(void *owner, const recipient_t *recipient, const verdict_t *verdict);

    /* After a run of verdicts, and whenever else link_room() may have grown. */
    void (*on_room)(void *owner);
    void *owner;
} link_handler_t;

/* Connections to one provider. A link belongs to the thread that runs its base. */
typedef struct link link_t;

/* It connects at the first send. The process must ignore SIGPIPE. */
link_t *link_open(struct event_base *base, const provider_t *provider,
                  const link_handler_t *handler);

/* Drops unanswered recipients without a verdict. Not from inside a handler. */
void link_close(link_t *link);

/*
 * How many recipients can leave at once. It follows the vendor's stream limit, so it is small
 * until a connection stands, and never takes the link past the provider's `window`.
 */
size_t link_room(const link_t *link);

/* Recipients that have no verdict yet. Each gets one within about twice the `timeout`. */
size_t link_pending(const link_t *link);

/*
 * After a failure to connect or to sign in, a link rests for 0.1 to 2 s and has no room. This is
 * when the rest ends, on the steady clock, or 0 if it is not resting.
 */
usec_t link_resting_until(const link_t *link);

/*
 * Sends one message to at most link_room() recipients. The array is copied; `message` is borrowed
 * until the last verdict. One call is at least one request, so give batch vendors all there is.
 * Nothing leaves after the message has expired: it is answered RETRY and `unsent`.
 */
void link_send(link_t *link, const rendered_t *message, const recipient_t *recipients,
               size_t count);
