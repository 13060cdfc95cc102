/* How the sink misbehaves on request. docs/sink.md says what each member means. */
#pragma once

#include "base/ids.h"
#include "sink/call.h"

typedef struct {
    usec_t delay;
    int64_t rate;
    int64_t streams;
    int64_t goaway_every;
    int64_t goaway_above;
    bool down;
    bool silent;
} behaviour_t;

extern behaviour_t behaviours[PROVIDER_TYPES];

typedef struct {
    usec_t clock_offset;
    usec_t token_lifetime;
    int64_t first_streams;
    uint64_t epoch; /* credentials from an earlier one have expired */
} conditions_t;

extern conditions_t conditions;

typedef enum {
    FAULT_REFUSE,
    FAULT_SWALLOW,    /* neither process nor answer */
    FAULT_LOSE_REPLY, /* process, and do not answer */
} fault_action_t;

typedef struct fault {
    struct fault *next;
    unsigned vendors; /* a bit for each type */
    ids_t tokens;     /* sorted hashes; none means any */
    str_t prefix;
    bool on_sign_in;
    int64_t every;
    int64_t times; /* that are left; negative for ever */
    int64_t seen;

    fault_action_t action;
    uint16_t status; /* 0 for the one that goes with the reason */
    str_t reason;
    str_t message;
    str_t body;
    int64_t timestamp;
    str_t retry_after;
} fault_t;

/* Forgets every fault, and restores the usual behaviour. */
void faults_reset(void);

/* A zeroed fault at the end of the list, and memory that lasts as long as it does. */
fault_t *faults_add(arena_t **arena);

void faults_clear(void);

/* The first fault that strikes this token now, or null. An empty token stands for a sign-in. */
const fault_t *faults_strike(const sink_call_t *call, str_t token);

/*
 * Plays the part of a fault that is the same for all vendors, if there is one. True if that settled
 * the call. Otherwise `*fault` is left as a refusal for the vendor to word, or null.
 */
bool faults_play(sink_call_t *call, const fault_t **fault, const str_t *tokens, size_t count);
