/*
 * What a vendor's file provides: how to render a message, sign in, address recipients, read a reply
 * and read a callback. It does no I/O and keeps no clock; links do that for all of them.
 */
#pragma once

#include "http/client.h"
#include "http/h2.h"
#include "push/provider/account.h"
#include "push/provider/callback.h"
#include "push/provider/draft.h"
#include "push/provider/provider.h"

/* What a link does after a reply. */
typedef enum {
    STEP_DONE,  /* hand out the verdicts */
    STEP_AGAIN, /* make another request for the same recipients */
    STEP_RENEW, /* the credential was refused: send again with a new one, else as STEP_DONE */
    STEP_SPLIT, /* one of the recipients spoiled the request: send each half apart */
} step_t;

constexpr int STREAM_MAX_HEADERS = RENDERED_MAX_HEADERS + 3;
constexpr int STREAM_BODY_PARTS = 4;
constexpr int REQUEST_ID_SIZE = 32;

/* One HTTP/2 request to one recipient. The link adds the method, host and credential. */
typedef struct {
    nghttp2_nv headers[STREAM_MAX_HEADERS]; /* `:path` first */
    size_t header_count;
    buf_t scratch;                 /* for headers that the link copies */
    str_t body[STREAM_BODY_PARTS]; /* borrowed from the message and the recipient */
} stream_request_t;

/* One request to a batch of recipients, and its reply. */
typedef struct {
    task_t *task; /* for scratch memory */
    const account_t *account;
    const char *credential;
    const rendered_t *message;
    const recipient_t *recipients;
    size_t count;
    void *memory;  /* the vendor's own, kept for the life of the link */
    buf_t *ticket; /* the vendor's own, kept from one step of these recipients to the next */

    verdict_t *verdicts; /* one a recipient, all VERDICT_ACCEPTED until the reply is read */
} exchange_t;

typedef struct vendor {
    /* Rendering. A message is refused by failing the draft's task. */
    bool (*render)(draft_t *draft, rendered_t *rendered);
    size_t (*measure)(json_object *request); /* what counts towards the limit; null for all */
    size_t max_size;
    usec_t max_ttl; /* of a vendor that is told a draft's `ttl` */

    /* Credentials, each optional: read key files; then sign one, or ask the vendor for one. */
    bool (*load)(task_t *task, account_t *account);
    void (*mint)(const account_t *account, grant_t *grant);
    void (*ask_grant)(task_t *task, const account_t *account, client_request_t *request);
    verdict_t (*read_grant)(task_t *task, const client_reply_t *reply, grant_t *grant);

    /* Either a stream for each recipient, on HTTP/2. A plain 200 is accepted unread. */
    void (*address)(const account_t *account, const rendered_t *message,
                    const recipient_t *recipient, stream_request_t *request);
    step_t (*read_failure)(task_t *task, const rendered_t *message, str_t body, verdict_t *verdict);

    /* Or a request for each batch, on HTTP/1.1. */
    size_t batch_size;
    size_t memory_size;
    void (*ask)(const exchange_t *exchange, client_request_t *request);
    step_t (*read_reply)(const exchange_t *exchange, const client_reply_t *reply);

    /* Authenticates a callback and adds its receipts. Null if the vendor has none. */
    bool (*read_callback)(task_t *task, const provider_t *provider, callback_t *callback);
} vendor_t;

extern const vendor_t apns_vendor;
extern const vendor_t fcm_vendor;
extern const vendor_t xiaomi_vendor;
extern const vendor_t getui_vendor;
extern const vendor_t jpush_vendor;
extern const vendor_t huawei_vendor;
extern const vendor_t webhook_vendor;

const vendor_t *vendor_of(const provider_t *provider);

/* The id of one job's request to one recipient, in hex. */
void vendor_request_id(char id[REQUEST_ID_SIZE], uint64_t job, uint64_t device);

/* What some of a vendor's error codes mean. */
typedef struct {
    const char *codes; /* separated by spaces; null ends the table */
    verdict_kind_t kind;
    const char *advice;
} code_rule_t;

/*
 * The verdict for a failure. A code that `rules` lack is judged by the HTTP status, and so never
 * kills a token. The reason is the code and the vendor's `words`.
 */
verdict_t vendor_judge(task_t *task, const code_rule_t *rules, uint16_t status, str_t code,
                       str_t words);

/* A reply's JSON, or null if it is not an object. */
json_object *vendor_parse(task_t *task, str_t body);

/* A member that is a string or a number, as text. Empty for anything else. */
str_t vendor_word(json_object *object, const char *key);

/* The length of an array; 0 for anything else. */
size_t vendor_length(json_object *array);

/* The size of a member's JSON, or 0. */
size_t vendor_size_of(json_object *object, const char *key);

/* Reads an OAuth 2 token reply; `advice` is for a refusal. */
verdict_t vendor_read_oauth(task_t *task, const client_reply_t *reply, grant_t *grant,
                            const char *advice);

/* When the Chinese vendors' daily quotas start again. */
usec_t vendor_until_beijing_midnight(void);

/* A number that these recipients of this job share with no other batch. */
uint64_t exchange_fingerprint(const exchange_t *exchange);

/* Gives all of an exchange's recipients one verdict. Returns STEP_DONE. */
step_t exchange_settle(const exchange_t *exchange, verdict_t verdict);

/* Gives a verdict to the recipients that have this token. */
void exchange_settle_token(const exchange_t *exchange, str_t token, verdict_t verdict);

/* The message's head, the tokens as a JSON array, and its tail. */
str_t exchange_json_body(const exchange_t *exchange);
