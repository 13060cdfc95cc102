/* One request to the sink and its reply, whichever protocol carried it. */
#pragma once

#include <event2/event.h>
#include <sys/queue.h>

#include "base/emit.h"
#include "http/json.h"
#include "push/provider/settings.h"

/* The request headers that some vendor reads: X(name here, name in HTTP). */
#define SINK_HEADERS(X)                       \
    X(PATH, ":path")                          \
    X(METHOD, ":method")                      \
    X(AUTHORIZATION, "authorization")         \
    X(APNS_ID, "apns-id")                     \
    X(APNS_PUSH_TYPE, "apns-push-type")       \
    X(APNS_TOPIC, "apns-topic")               \
    X(APNS_PRIORITY, "apns-priority")         \
    X(APNS_EXPIRATION, "apns-expiration")     \
    X(APNS_COLLAPSE_ID, "apns-collapse-id")   \
    X(CONTENT_TYPE, "content-type")           \
    X(TOKEN, "token")                         \
    X(WEBHOOK_ID, "webhook-id")               \
    X(WEBHOOK_TIMESTAMP, "webhook-timestamp") \
    X(WEBHOOK_SIGNATURE, "webhook-signature")

typedef enum {
#define X(name, text) SINK_##name,
    SINK_HEADERS(X)
#undef X
    SINK_HEADER_COUNT
} sink_header_t;

extern const str_t sink_header_names[SINK_HEADER_COUNT];

constexpr size_t SINK_MAX_BODY = 16 * MIB;

/* What a vendor remembers of an HTTP/2 connection. */
typedef struct {
    bool has_certificate;
    bool authenticated;
    provider_type_t vendor; /* once authenticated */

    buf_t credential; /* the last that passed */
    usec_t credential_since;
    usec_t credential_until;
    uint64_t credential_epoch;
} peer_t;

typedef struct sink_call {
    task_t *task;                     /* scratch, only while the call is handled */
    peer_t *peer;                     /* Null on HTTP/1.1 */
    str_t headers[SINK_HEADER_COUNT]; /* `ptr` is null for one that is absent */
    bool repeats_header;
    str_t body;
    usec_t now; /* on the sink's clock, which a test can move */

    provider_type_t vendor;
    size_t recipients; /* that it counts as for the vendor's rate */
    bool unanswered;   /* the reply is withheld */
    uint16_t status;
    buf_t reply;
    const char *reply_header_name; /* one more header, or null */
    char reply_header[40];

    /* Sends the reply, at once or after the vendor's delay. */
    void (*finish)(struct sink_call *call);
    TAILQ_ENTRY(sink_call) peers;
    struct call_queue *queue; /* that it waits in, or null */
    usec_t due;
} sink_call_t;

void calls_start(struct event_base *base);

/* Has the call answered and finished, now or later. False if its vendor is down: hang up. */
[[nodiscard]] bool call_handle(sink_call_t *call);

/* For a call whose client went away. */
void call_abandon(sink_call_t *call);

/* Sends every reply that is being delayed. */
void calls_release(void);

PRINTF_LIKE(3)
void call_set_header(sink_call_t *call, const char *name, const char *format, ...);

/* The body as a JSON object, or null. */
json_object *call_json(const sink_call_t *call);

/* The body, a URL-encoded form, as a JSON object of strings. Null if it is malformed. */
json_object *call_form(const sink_call_t *call);

/* Each takes the calls to one vendor. `rest` is the path after the prefix that chose it. */
void apns_answer(sink_call_t *call, str_t rest);
void fcm_answer(sink_call_t *call, str_t rest);
void fcm_grant(sink_call_t *call, str_t rest);
void xiaomi_answer(sink_call_t *call, str_t rest);
void getui_answer(sink_call_t *call, str_t rest);
void jpush_answer(sink_call_t *call, str_t rest);
void huawei_answer(sink_call_t *call, str_t rest);
void huawei_grant(sink_call_t *call, str_t rest);
void webhook_answer(sink_call_t *call, str_t rest);
void control_answer(sink_call_t *call, str_t rest);
