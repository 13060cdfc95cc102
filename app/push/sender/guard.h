/*
 * Watches each provider's replies for signs of a wrong setting, across lanes. Safe from any thread.
 *
 * A long run of refusals halts the provider. After the halt a few requests probe it, and the first
 * acceptance restores it. A doubtful token is believed dead only while it is the exception.
 */
#pragma once

#include "push/presence.h"
#include "push/provider/provider.h"

/* Before any thread uses it. */
void guard_start(void);

/* A recipient that is `retried` has had its say, or a cluster of bad tokens would halt for ever. */
void guard_note(const provider_t *provider, const verdict_t *verdict, bool retried);

/*
 * Ends a halt early, for a small new push to probe with, since the cause may be only a cluster of
 * bad tokens. It does so at most once a second, unless the push is urgent.
 */
void guard_offer_probe(const provider_t *provider, bool urgent);

/* How many requests may be unanswered at once: none, a few, or SIZE_MAX. */
size_t guard_allowance(const provider_t *provider);

typedef enum {
    TRUST_WORKING, /* it accepts nearly everything else */
    TRUST_UNSURE,
    TRUST_HALTED, /* and has accepted nothing since */
} trust_t;

trust_t guard_trust(const provider_t *provider);

/* False if it is not halted. The reply is copied to `arena`. */
bool guard_describe(arena_t *arena, const provider_t *provider, halt_t *halt);
