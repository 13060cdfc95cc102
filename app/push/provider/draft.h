/* A message on its way into one vendor's format, and the tools that vendors' files do that with. */
#pragma once

#include "base/emit.h"
#include "http/h2.h"
#include "http/json.h"
#include "push/provider/message.h"

constexpr int RENDERED_MAX_HEADERS = 6;

struct rendered {
    uint64_t job;
    usec_t expires_at;
    str_t refusal; /* if not empty, why the provider cannot carry the message */

    /* The request's body, before and after the recipients. */
    str_t head;
    str_t tail;
    bool has_target; /* the head is the whole body: it names a topic instead of recipients */

    nghttp2_nv headers[RENDERED_MAX_HEADERS];
    size_t header_count;
    bool has_request_id;  /* among the headers */
    bool has_other_topic; /* than the provider's, which its devices' tokens are for */
    size_t max_size;
};

/* One variant of a message. A text that was not given is empty. */
typedef struct {
    task_t *task;  /* for scratch memory and refusals */
    arena_t *keep; /* for what the rendered message points to */
    const provider_t *provider;
    const envelope_t *envelope;

    str_t title;
    str_t body;
    str_t image;
    str_t sound;
    const value_t *badge; /* or null */
    bool silent;

    str_t own_data;     /* the caller's JSON object, or empty */
    str_t data;         /* the same with `push_id`; at least `{}` */
    str_t collapse_key; /* the caller's own */
    str_t collapse_id;  /* the same, or else one that only repeats of this job share */
    int64_t ttl;        /* seconds left, within the vendor's limit */
    json_object *patch; /* the override for this provider, or null */

    str_t request; /* what draft_patch() made */
} draft_t;

static inline bool draft_has_text(const draft_t *draft)
{
    return str_trim(draft->title).len + str_trim(draft->body).len > 0;
}

static inline bool draft_has_data(const draft_t *draft)
{
    return draft->data.len > strlen("{}");
}

/* A member, unless its text is empty. */
void emit_nonempty(buf_t *out, const char *key, str_t text);

/* Closes the object that was opened when `out` was `start` bytes long; an empty one vanishes. */
void emit_close_or_drop(buf_t *out, size_t start);

/* Data with every value as a string, for vendors that take nothing else. */
void emit_flat_data(buf_t *out, const char *key, json_object *data);

/* A title and body for vendors that need both, cut to so many characters with an ellipsis. */
str_t draft_title(const draft_t *draft, size_t max_length);
str_t draft_body(const draft_t *draft, size_t max_length);

/* The collapse id as a number from 1 to 2^31 - 1. */
int64_t draft_collapse_number(const draft_t *draft);

/* Applies `patch` (which may be null) to a JSON object as RFC 7386 has it. */
str_t draft_patch(draft_t *draft, const buf_t *object, json_object *patch);

/* `before`, the object opened up for one more member, and `after`, kept for the message. */
str_t draft_splice(const draft_t *draft, const char *before, str_t object, const char *after);

/* Fails if the override sets one of these members, which Belfry fills in. Ends in null. */
[[nodiscard]] bool draft_reserve(const draft_t *draft, const char *const *names);

/* Whether the override addresses a topic or condition, as only a verbatim job may. */
bool draft_has_target(const draft_t *draft);

/* The members of Apple's `aps`, which most vendors pass on: its `alert`, and the rest. */
void draft_emit_alert(const draft_t *draft, buf_t *out);
void draft_emit_aps_extras(const draft_t *draft, buf_t *out);
