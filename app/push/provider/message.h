/* What a push says, and how that becomes a vendor's request. */
#pragma once

#include "base/field.h"
#include "push/provider/settings.h"

typedef struct {
    value_t title;
    value_t body;
} translation_t;

typedef struct {
    value_t title;
    value_t body;
    value_t image;
    value_t data; /* JSON; only .text is read */
    value_t sound;
    value_t badge;
    value_t collapse_key;
    value_t silent;
    value_t translations; /* a map from locales to translation_t */
    value_t overrides;    /* a map from providers' names or types to JSON; only .text is read */
} message_t;

extern const shape_t message_shape;

/* Writes the JSON that input_from_json() reads back with `message_shape`. */
void message_emit(buf_t *out, const char *key, const message_t *message);

/*
 * The variant of the message for a device's locale: 0 is the message itself, and N its Nth
 * translation, so there are `translations.count` + 1. `zh_TW` takes zh-TW, else zh-Hant, else zh.
 */
size_t message_variant(const message_t *message, str_t locale);

/* That the message says something, and names real locales and providers. */
[[nodiscard]] bool message_check_sense(task_t *task, const message_t *message);

/* What the job adds to its message. */
typedef struct {
    uint64_t job;      /* in request ids, the default collapse id, and the data key `push_id` */
    usec_t expires_at; /* a vendor is told to keep the push no longer */
    bool verbatim;     /* add no `push_id` and no collapse id: the caller wrote the whole payload */
} envelope_t;

/*
 * The checks at submit: message_check_sense(), and that every variant fits every
 * provider. A misfit is PROBLEM_PAYLOAD_TOO_LARGE, with its provider, size and locale. Give the
 * job's real id, whose digits count. `only` names the one provider to check, or is null for all.
 */
[[nodiscard]] bool message_check(task_t *task, const message_t *message, const envelope_t *envelope,
                                 const provider_t *only);

/* One variant of a message in one provider's wire format. */
typedef struct rendered rendered_t;

/*
 * The result lives in `arena` and borrows nothing. It holds the time left to live, so render again
 * for each batch of work rather than once for a job; it takes about a microsecond. It cannot fail:
 * a link answers VERDICT_PAYLOAD for a message that its provider cannot carry.
 */
const rendered_t *message_render(arena_t *arena, const message_t *message, size_t variant,
                                 const envelope_t *envelope, const provider_t *provider);

/* The JSON under the provider's name, or else under its type. Empty if there is none. */
str_t message_override(const message_t *message, const provider_t *provider);
