#include "cache/remote.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/breaker.h"
#include "base/crew.h"
#include "base/encode.h"
#include "base/service.h"
#include "cache/memcached.h"
#include "cache/settings.h"

constexpr usec_t LEASE_TIME = 3 * SECOND;
constexpr usec_t PROBE_INTERVAL = 100 * MILLISECOND;

typedef enum {
    KEY_RECORD = 'r',
    KEY_LEASE = 'l',
} key_use_t;

typedef struct {
    breaker_t breaker;
    uint64_t seed;
} node_t;

static node_t nodes[CACHE_MAX_NODES];
static size_t node_count;
static uint32_t deployment;     /* starts every key, so that deployments can share nodes */
static pthread_key_t links_key; /* a thread's links, one a node */

/* The part of a batch that one node holds. */
typedef struct {
    task_t *task;
    records_t records;
    uint64_t layout;
    bool leased;
} share_t;

typedef bool exchange_t(memcached_link_t *link, const share_t *share);

static void free_links(void *data)
{
    memcached_link_t **links = data;

    for (size_t i = 0; i < node_count; i++) {
        if (links[i] != nullptr) {
            memcached_link_free(links[i]);
        }
    }
    free(links);
}

void remote_open(void)
{
    const digest_t name = crypto_sign(STR("cache keys"), STR(""));

    memcpy(&deployment, name.bytes, sizeof(deployment));
    pthread_key_create(&links_key, free_links);
    node_count = cache_settings.servers.count;
    for (size_t i = 0; i < node_count; i++) {
        nodes[i].breaker.name = "memcached";
        nodes[i].breaker.node = cache_settings.servers.at[i];
        nodes[i].breaker.patience = cache_settings.patience;
        nodes[i].seed = str_hash(str_from(cache_settings.servers.at[i]), 0);
    }
}

static memcached_link_t **link_to(size_t node)
{
    memcached_link_t **links = pthread_getspecific(links_key);

    if (links == nullptr) {
        links = heap_zeroed(node_count, sizeof(memcached_link_t *));
        pthread_setspecific(links_key, links);
    }
    if (links[node] == nullptr) {
        links[node] = memcached_link_new(cache_settings.servers.at[node], cache_settings.timeout);
    }
    return &links[node];
}

static size_t node_of(uint64_t hash)
{
    uint64_t best_score = 0;
    size_t best = 0;

    for (size_t i = 0; node_count > 1 && i < node_count; i++) {
        const uint64_t score = str_hash(STR_OF(hash), nodes[i].seed);

        if (score > best_score) {
            best_score = score;
            best = i;
        }
    }
    return best;
}

static str_t key_name(arena_t *arena, key_use_t use, uint64_t hash)
{
    const size_t size = 1 + 2 * (sizeof(deployment) + sizeof(hash)) + 1;
    buf_t name = {.arena = arena, .ptr = arena_alloc(arena, size), .capacity = size};

    buf_add_char(&name, (char)use);
    encode_hex(&name, STR_OF(deployment));
    encode_hex(&name, STR_OF(hash));
    return buf_str(&name);
}

/* A link that sat idle while its node restarted fails at once, so a quick failure is retried. */
static bool talk_to(size_t node, exchange_t *exchange, const share_t *share)
{
    const usec_t began = clock_steady();
    const char *error = nullptr;

    crew_step_aside();
    for (int tries = 0; tries < 2 && clock_steady() - began < cache_settings.timeout / 2; tries++) {
        memcached_link_t **link = link_to(node);

        error = exchange(*link, share) ? nullptr : memcached_link_error(*link);
        if (error == nullptr) {
            break;
        }
        memcached_link_free(*link);
        *link = nullptr;
    }

    share->task->memcached_time += clock_steady() - began;
    if (error != nullptr) {
        breaker_failed(&nodes[node].breaker, began, error);
    }
    return error == nullptr;
}

static records_t held_by(arena_t *arena, records_t records, size_t node)
{
    records_t held = {.at = ARENA_NEW(arena, record_t *, records.count)};

    for (size_t i = 0; i < records.count; i++) {
        if (node_of(records.at[i]->key.hash) == node) {
            held.at[held.count++] = records.at[i];
        }
    }
    return held;
}

/* Reads pass over a node from its first failure on: only the probe waits to see it recover. */
static void talk_to_each(exchange_t *exchange, share_t whole)
{
    for (size_t node = 0; node < node_count && whole.records.count > 0; node++) {
        share_t share = whole;

        share.records = held_by(&whole.task->arena, whole.records, node);
        if (share.records.count > 0 && nodes[node].breaker.failing_since == 0) {
            talk_to(node, exchange, &share);
        }
    }
}

/* Gets each record and, if `token` is not empty, first tries to put it in the record's lease. */
static bool fetch(memcached_link_t *link, const share_t *share, str_t token)
{
    arena_t *arena = &share->task->arena;
    const size_t count = share->records.count;
    const size_t leases = token.len > 0 ? count : 0;
    str_t *keys = ARENA_NEW(arena, str_t, leases + count);
    str_t *values = ARENA_NEW(arena, str_t, leases + count);

    for (size_t i = 0; i < leases; i++) {
        keys[i] = key_name(arena, KEY_LEASE, share->records.at[i]->key.hash);
        memcached_link_add(link, keys[i], token, LEASE_TIME);
    }
    for (size_t i = 0; i < count; i++) {
        keys[leases + i] = key_name(arena, KEY_RECORD, share->records.at[i]->key.hash);
    }
    if (!memcached_link_get(link, arena, keys, leases + count, values)) {
        return false;
    }

    for (size_t i = 0; i < count; i++) {
        record_t *record = share->records.at[i];

        if (record_decode(values[leases + i], share->layout, record)) {
            record->value.ptr = arena_copy(arena, record->value.ptr, record->value.len);
        }
        /* A lease that is gone again was another's, whose value came too late for this get. */
        record->elsewhere = i < leases && !str_equal(values[i], token);
        if (i < leases && record->found && !record->elsewhere) {
            memcached_link_delete(link, keys[i]);
        }
    }
    return memcached_link_flush(link);
}

static bool get_share(memcached_link_t *link, const share_t *share)
{
    return fetch(link, share, STR(""));
}

void remote_get(task_t *task, records_t records, uint64_t layout)
{
    talk_to_each(get_share, (share_t){.task = task, .records = records, .layout = layout});
}

static bool lease_share(memcached_link_t *link, const share_t *share)
{
    const uint64_t token = crypto_random_below(UINT64_MAX);

    return fetch(link, share, STR_OF(token));
}

void remote_lease(task_t *task, records_t records, uint64_t layout)
{
    talk_to_each(lease_share, (share_t){.task = task, .records = records, .layout = layout});
}

static bool put_share(memcached_link_t *link, const share_t *share)
{
    arena_t *arena = &share->task->arena;
    buf_t encoded = {.arena = arena};

    for (size_t i = 0; i < share->records.count; i++) {
        const record_t *record = share->records.at[i];

        if (record->found) {
            encoded.len = 0;
            record_encode(&encoded, record, share->layout);
            memcached_link_set(link, key_name(arena, KEY_RECORD, record->key.hash),
                               buf_str(&encoded), record_lifetime());
        }
        if (share->leased) {
            memcached_link_delete(link, key_name(arena, KEY_LEASE, record->key.hash));
        }
    }
    return memcached_link_flush(link);
}

void remote_put(task_t *task, records_t records, uint64_t layout, bool leased)
{
    talk_to_each(put_share,
                 (share_t){.task = task, .records = records, .layout = layout, .leased = leased});
}

/* With no records this only checks that the node answers. */
static bool delete_share(memcached_link_t *link, const share_t *share)
{
    arena_t *arena = &share->task->arena;

    for (size_t i = 0; i < share->records.count; i++) {
        memcached_link_delete(link, key_name(arena, KEY_RECORD, share->records.at[i]->key.hash));
    }
    return memcached_link_get(link, arena, &STR("confirm"), 1, &(str_t){});
}

/* Background work has no client to try again, so it waits until the node is back or given up. */
static bool delete_from(size_t node, const share_t *share)
{
    const breaker_t *breaker = &nodes[node].breaker;

    while (!breaker_is_open(breaker) && !talk_to(node, delete_share, share)) {
        if (share->task->work != WORK_BULK && !breaker_is_open(breaker)) {
            return FAIL(share->task, PROBLEM_UNAVAILABLE, "Memcached at %s does not answer",
                        breaker->node);
        }
        clock_sleep(PROBE_INTERVAL);
    }
    return true;
}

bool remote_delete(task_t *task, ids_t hashes)
{
    record_t *each = ARENA_NEW(&task->arena, record_t, hashes.count);
    const records_t all = {ARENA_NEW(&task->arena, record_t *, hashes.count), hashes.count};
    bool ok = true;

    for (size_t i = 0; i < hashes.count; i++) {
        each[i].key.hash = hashes.at[i];
        all.at[i] = &each[i];
    }
    for (size_t node = 0; ok && node < node_count; node++) {
        const share_t share = {.task = task, .records = held_by(&task->arena, all, node)};

        ok = share.records.count == 0 || delete_from(node, &share);
    }
    return ok;
}

static bool probe(task_t *task, const void *arg, bool *)
{
    const size_t node = (size_t)((const node_t *)arg - nodes);

    if (talk_to(node, delete_share, &(share_t){.task = task})) {
        breaker_succeeded(&nodes[node].breaker);
    }
    return true;
}

void remote_watch(void)
{
    for (size_t node = 0; node < node_count; node++) {
        service_add_duty(&(duty_t){.name = "memcached_probe",
                                   .interval = PROBE_INTERVAL,
                                   .step = probe,
                                   .arg = &nodes[node]});
    }
}

size_t remote_nodes_down(void)
{
    size_t down = 0;

    for (size_t node = 0; node < node_count; node++) {
        down += breaker_is_open(&nodes[node].breaker);
    }
    return down;
}
