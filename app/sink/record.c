#include "sink/record.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/ids.h"
#include "base/pack.h"
#include "base/text.h"

#define CALLBACK_PATH "/v1/callbacks/"

constexpr int DEFAULT_KEEP = 100000;
constexpr int MAX_HASHES = 1 << 24;
constexpr int KEY_SLOTS = 1 << 20;
constexpr int LINES_A_SECOND = 20;
constexpr int TOKEN_SHOWN = 8;
constexpr int CONTENT_SHOWN = 400;

/* Packed headers and content, shared by a run of pushes that differ only in their token. */
typedef struct {
    size_t holders;
    size_t size;
    char bytes[];
} shared_t;

typedef struct {
    usec_t time;
    provider_type_t vendor;
    shared_t *shared; /* Null for a refusal */
    buf_t own;        /* packed: the token, the id and the reason */
} entry_t;

tally_t tally;

static bool quiet;
static entry_t *ring;
static size_t capacity;
static uint64_t total; /* of entries ever written */

static shared_t *latest[PROVIDER_TYPES];
static buf_t packed;

static buf_t hashes;   /* of every accepted token */
static uint64_t *keys; /* hashes of de-duplication keys; a newer one takes an older one's slot */

static void release(shared_t *shared)
{
    if (shared != nullptr && --shared->holders == 0) {
        free(shared);
    }
}

void record_keep(size_t count)
{
    for (size_t i = 0; i < MIN(total, capacity); i++) {
        release(ring[i].shared);
        buf_free(&ring[i].own);
    }
    free(ring);
    ring = heap_zeroed(MAX(count, 1), sizeof(*ring));
    capacity = count;
    total = 0;
}

void record_reset(void)
{
    record_keep(DEFAULT_KEEP);
    buf_free(&hashes);
    free(keys);
    keys = nullptr;
    tally = (tally_t){};
}

void record_start(bool be_quiet)
{
    quiet = be_quiet;
    record_reset();
}

bool record_is_repeat(str_t key)
{
    const uint64_t hash = str_hash(key, 0);

    if (keys == nullptr) {
        keys = heap_zeroed(KEY_SLOTS, sizeof(*keys));
    }
    if (keys[hash % KEY_SLOTS] == hash) {
        tally.deduplicated++;
        return true;
    }
    keys[hash % KEY_SLOTS] = hash;
    return false;
}

static bool may_print(usec_t now)
{
    static usec_t second;
    static unsigned lines;

    if (quiet) {
        return false;
    }
    if (now / SECOND != second) {
        second = now / SECOND;
        lines = 0;
    }
    if (++lines == LINES_A_SECOND + 1) {
        puts("... more in this second; /sink/count has the totals");
    }
    return lines <= LINES_A_SECOND;
}

/* Control characters are kept from the terminal. */
static void print(const sink_call_t *call, const char *what, str_t token, str_t text)
{
    buf_t line = {.arena = &call->task->arena};

    emit_str(&line, nullptr, text_truncate(token, MIN(token.len / 2, TOKEN_SHOWN)));
    buf_add_char(&line, ' ');
    text = text_truncate(text, CONTENT_SHOWN);

    /* The output may be a log, and a callback's URL ends in a secret. */
    const char *callback = memmem(text.ptr, text.len, CALLBACK_PATH, strlen(CALLBACK_PATH));

    text.len = callback != nullptr ? (size_t)(callback - text.ptr) : text.len;
    for (size_t i = 0; i < text.len; i++) {
        buf_add_char(&line, (uint8_t)text.ptr[i] < ' ' ? ' ' : text.ptr[i]);
    }
    printf("%s %s %s\n", provider_type_names[call->vendor], what, buf_text(&line));
    fflush(stdout);
}

static entry_t *add_entry(const sink_call_t *call, str_t token, str_t id, str_t reason)
{
    entry_t *entry = &ring[total++ % capacity];

    release(entry->shared);
    entry->shared = nullptr;
    entry->time = clock_now();
    entry->vendor = call->vendor;
    entry->own.len = 0;
    pack_bytes(&entry->own, token);
    pack_bytes(&entry->own, id);
    pack_bytes(&entry->own, reason);
    return entry;
}

static shared_t *share(const sink_call_t *call, content_t content)
{
    shared_t **shared = &latest[call->vendor];

    packed.len = 0;
    for (size_t i = SINK_APNS_PUSH_TYPE; i <= SINK_APNS_COLLAPSE_ID; i++) {
        pack_bytes(&packed, call->headers[i]);
    }
    pack_bytes(&packed, content.head);
    pack_bytes(&packed, content.tail);

    if (*shared == nullptr ||
        !str_equal(buf_str(&packed), (str_t){(*shared)->bytes, (*shared)->size})) {
        release(*shared);
        *shared = heap_resize(nullptr, sizeof(**shared) + packed.len);
        **shared = (shared_t){.holders = 1, .size = packed.len};
        memcpy((*shared)->bytes, packed.ptr, packed.len);
    }
    (*shared)->holders++;
    return *shared;
}

void record_push(const sink_call_t *call, str_t token, str_t id, content_t content)
{
    const uint64_t hash = str_hash(token, call->vendor);

    tally.accepted[call->vendor]++;
    tally.last = clock_now();
    tally.first = tally.first != 0 ? tally.first : tally.last;
    if (hashes.len < MAX_HASHES * sizeof(hash)) {
        buf_add(&hashes, STR_OF(hash));
    }
    if (capacity > 0) {
        add_entry(call, token, id, STR(""))->shared = share(call, content);
    }
    if (may_print(tally.last)) {
        print(call, "accepted", token, content.head);
    }
}

void record_refusals(const sink_call_t *call, const str_t *tokens, size_t count, str_t reason)
{
    for (size_t i = 0; i < MAX(count, 1); i++) {
        const str_t token = count > 0 ? tokens[i] : STR("");

        tally.refused++;
        if (capacity > 0) {
            add_entry(call, token, call->headers[SINK_APNS_ID], reason);
        }
        if (may_print(clock_now())) {
            print(call, "refused", token, reason);
        }
    }
}

static size_t count_distinct(void)
{
    ids_t ids = {.at = (uint64_t *)hashes.ptr, .count = hashes.len / sizeof(uint64_t)};

    ids_sort_unique(&ids);
    hashes.len = ids.count * sizeof(uint64_t);
    return ids.count;
}

void record_emit_counts(buf_t *out, bool with_distinct)
{
    uint64_t accepted = 0;

    emit_open(out, nullptr, '{');
    emit_open(out, "by_provider", '{');
    for (size_t i = 0; i < PROVIDER_TYPES; i++) {
        emit_int(out, provider_type_names[i], (int64_t)tally.accepted[i]);
        accepted += tally.accepted[i];
    }
    emit_close(out, '}');
    emit_int(out, "accepted", (int64_t)accepted);
    if (with_distinct) {
        emit_int(out, "distinct", (int64_t)count_distinct());
    }
    emit_int(out, "refused", (int64_t)tally.refused);
    emit_int(out, "deduplicated", (int64_t)tally.deduplicated);
    emit_int(out, "requests", (int64_t)tally.requests);
    emit_int(out, "connections", (int64_t)tally.connections);
    emit_int(out, "goaways", (int64_t)tally.goaways);
    emit_int(out, "sign_ins", (int64_t)tally.sign_ins);
    emit_int(out, "first_us", tally.first);
    emit_int(out, "last_us", tally.last);
    emit_close(out, '}');
}

static void emit_shared(buf_t *out, const shared_t *shared, str_t token)
{
    unpack_t in = {.rest = {shared->bytes, shared->size}};

    emit_open(out, "headers", '{');
    for (size_t i = SINK_APNS_PUSH_TYPE; i <= SINK_APNS_COLLAPSE_ID; i++) {
        const str_t value = unpack_bytes(&in);

        if (value.len > 0) {
            emit_str(out, sink_header_names[i].ptr, value);
        }
    }
    emit_close(out, '}');

    const str_t head = unpack_bytes(&in);
    const str_t tail = unpack_bytes(&in);
    const str_t between = tail.len > 0 ? token : STR("");

    emit_int(out, "size", (int64_t)(head.len + between.len + tail.len));
    emit_raw(out, "body", head);
    buf_add(out, between);
    buf_add(out, tail);
}

static void emit_entry(buf_t *out, const entry_t *entry)
{
    unpack_t in = {.rest = buf_str(&entry->own)};
    const str_t token = unpack_bytes(&in);

    emit_open(out, nullptr, '{');
    emit_text(out, "provider", provider_type_names[entry->vendor]);
    emit_str(out, "token", token);
    emit_str_or_null(out, "id", unpack_bytes(&in));
    emit_int(out, "time_us", entry->time);
    if (entry->shared != nullptr) {
        emit_shared(out, entry->shared, token);
    } else {
        emit_str(out, "reason", unpack_bytes(&in));
    }
    emit_close(out, '}');
}

static bool matches(const entry_t *entry, const record_filter_t *filter)
{
    unpack_t in = {.rest = buf_str(&entry->own)};

    return (entry->shared == nullptr) == filter->refusals &&
           (filter->vendor < 0 || filter->vendor == (int)entry->vendor) &&
           (filter->token.len == 0 || str_equal(unpack_bytes(&in), filter->token));
}

void record_emit_pushes(buf_t *out, const record_filter_t *filter)
{
    const uint64_t oldest = total - MIN(total, capacity);
    uint64_t start = total;

    for (size_t found = 0; start > oldest && found < filter->limit;) {
        found += matches(&ring[--start % capacity], filter);
    }

    emit_open(out, nullptr, '{');
    emit_open(out, "data", '[');
    for (uint64_t i = start; i < total; i++) {
        if (matches(&ring[i % capacity], filter)) {
            emit_entry(out, &ring[i % capacity]);
        }
    }
    emit_close(out, ']');
    emit_close(out, '}');
}
