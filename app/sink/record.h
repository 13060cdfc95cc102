/* What the sink has received: counts of all of it, and the latest pushes in full. */
#pragma once

#include "sink/call.h"

typedef struct {
    uint64_t accepted[PROVIDER_TYPES];
    uint64_t refused;
    uint64_t requests;
    uint64_t connections; /* on HTTP/2 */
    uint64_t goaways;
    uint64_t sign_ins;
    uint64_t deduplicated;
    usec_t first; /* acceptance, on the real clock */
    usec_t last;
} tally_t;

extern tally_t tally;

/* A push's JSON. With a `tail`, the token stood between the two parts. */
typedef struct {
    str_t head;
    str_t tail;
} content_t;

void record_start(bool quiet);
void record_reset(void);

/* How many pushes are kept in full from now on. It forgets those that are. */
void record_keep(size_t count);

/* `id` is the request's id, if the vendor has one. */
void record_push(const sink_call_t *call, str_t token, str_t id, content_t content);

/* With no tokens, a refusal of the whole request is recorded. */
void record_refusals(const sink_call_t *call, const str_t *tokens, size_t count, str_t reason);

/* True if a vendor's de-duplication key was seen before. */
bool record_is_repeat(str_t key);

void record_emit_counts(buf_t *out, bool with_distinct);

typedef struct {
    size_t limit;  /* the latest that match */
    str_t token;   /* or empty for any */
    int vendor;    /* or -1 for any */
    bool refusals; /* instead of accepted pushes */
} record_filter_t;

void record_emit_pushes(buf_t *out, const record_filter_t *filter);
