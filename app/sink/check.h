/* What the vendors' stand-ins check requests with. */
#pragma once

#include "push/provider/vendor.h"
#include "sink/faults.h"
#include "sink/identity.h"
#include "sink/record.h"

/* Whether `object` is one, and has no member but those in `names`, separated by spaces. */
bool check_members(json_object *object, const char *names);

/* The same, but it may be absent. */
bool check_optional_members(json_object *object, const char *names);

/* A string of 1 to `max_length` UTF-16 units. */
bool check_text(json_object *text, size_t max_length);

/* Absent, or a whole number within the bounds. */
bool check_range(json_object *number, int64_t min, int64_t max);

/* Absent, or seconds as in "600s". */
bool check_seconds(json_object *duration, uint64_t max);

/* A request's recipients. */
typedef struct {
    str_t *at;
    size_t count;
    bool *singled_out; /* by a fault whose reason is the vendor's word for one bad recipient */
} tokens_t;

/* Room for `count` tokens, which the caller fills in. */
tokens_t tokens_new(const sink_call_t *call, size_t count);

/* From an array of 1 to `max` strings; otherwise none. */
tokens_t tokens_from_json(const sink_call_t *call, json_object *array, size_t max);

/*
 * Lets faults strike a batch, as faults_play() does for one token. Those whose reason is `single`
 * only mark their token.
 */
bool tokens_meet_faults(sink_call_t *call, const tokens_t *tokens, const char *single,
                        const fault_t **fault);

/* Records each token as accepted with `content`, or if it was singled out as refused. */
void tokens_record(const sink_call_t *call, const tokens_t *tokens, str_t id, json_object *content,
                   const char *single);

/* The status that a fault asks for, else `usual`. */
uint16_t fault_status(const fault_t *fault, uint16_t usual);

/* A quick memory of content that passed its checks, so that a broadcast is parsed once. */
bool check_is_known(uint64_t hash);
void check_remember(uint64_t hash);

/* Answers an OAuth 2 token request: with a token, or with `error` if that is not null. */
void answer_oauth(sink_call_t *call, const char *error);

/* Takes a member out of `object`, and returns that. What points into the member stays valid. */
json_object *without_member(const sink_call_t *call, json_object *object, const char *name);
