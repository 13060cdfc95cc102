#include "cache/memcached.h"

#include <libmemcached/memcached.h>
#include <stdlib.h>

#include "base/endpoint.h"

/*
 * Memcached's default limit is 1 MiB with its own overhead, and it answers a larger set even when
 * asked not to, which would put the replies out of step.
 */
constexpr size_t MAX_VALUE = 1000 * KIB;

struct memcached_link {
    memcached_st *handle;
    memcached_result_st result;
    memcached_return_t failure; /* the first */
};

memcached_link_t *memcached_link_new(const char *address, usec_t timeout)
{
    memcached_link_t *link = heap_zeroed(1, sizeof(*link));
    memcached_st *handle = memcached_create(nullptr);
    endpoint_t node = {};
    const bool parsed = endpoint_parse(address, 0, &node);

    ENSURE(handle != nullptr && parsed);
    memcached_behavior_set(handle, MEMCACHED_BEHAVIOR_NOREPLY, 1);
    memcached_behavior_set(handle, MEMCACHED_BEHAVIOR_BUFFER_REQUESTS, 1);
    memcached_behavior_set(handle, MEMCACHED_BEHAVIOR_TCP_NODELAY, node.port != 0);
    memcached_behavior_set(handle, MEMCACHED_BEHAVIOR_CONNECT_TIMEOUT, timeout / MILLISECOND);
    memcached_behavior_set(handle, MEMCACHED_BEHAVIOR_POLL_TIMEOUT, timeout / MILLISECOND);

    char *name = strndup(node.host.ptr, node.host.len);

    link->failure = node.port != 0 ? memcached_server_add(handle, name, node.port)
                                   : memcached_server_add_unix_socket(handle, name);
    free(name);
    link->handle = handle;
    memcached_result_create(handle, &link->result);
    return link;
}

void memcached_link_free(memcached_link_t *link)
{
    /* Freeing says goodbye to the server, and must not wait for one that is frozen. */
    memcached_behavior_set(link->handle, MEMCACHED_BEHAVIOR_POLL_TIMEOUT, 1);
    memcached_result_free(&link->result);
    memcached_free(link->handle);
    free(link);
}

static bool is_well(const memcached_link_t *link)
{
    return link->failure == MEMCACHED_SUCCESS;
}

static bool note(memcached_link_t *link, memcached_return_t code)
{
    const bool fine =
        code == MEMCACHED_BUFFERED || code == MEMCACHED_END || code == MEMCACHED_NOTFOUND;

    link->failure = fine ? MEMCACHED_SUCCESS : code;
    return is_well(link);
}

void memcached_link_set(memcached_link_t *link, str_t key, str_t value, usec_t lifetime)
{
    if (is_well(link) && value.len <= MAX_VALUE) {
        note(link, memcached_set(link->handle, key.ptr, key.len, value.ptr, value.len,
                                 lifetime / SECOND, 0));
    }
}

void memcached_link_add(memcached_link_t *link, str_t key, str_t value, usec_t lifetime)
{
    if (is_well(link)) {
        note(link, memcached_add(link->handle, key.ptr, key.len, value.ptr, value.len,
                                 lifetime / SECOND, 0));
    }
}

void memcached_link_delete(memcached_link_t *link, str_t key)
{
    if (is_well(link)) {
        note(link, memcached_delete(link->handle, key.ptr, key.len, 0));
    }
}

static bool ask_for(memcached_link_t *link, arena_t *arena, const str_t *keys, size_t count)
{
    const char **names = ARENA_NEW(arena, const char *, count);
    size_t *lengths = ARENA_NEW(arena, size_t, count);

    for (size_t i = 0; i < count; i++) {
        names[i] = keys[i].ptr;
        lengths[i] = keys[i].len;
    }
    return is_well(link) && note(link, memcached_mget(link->handle, names, lengths, count));
}

bool memcached_link_get(memcached_link_t *link, arena_t *arena, const str_t *keys, size_t count,
                        str_t *values)
{
    const memcached_result_st *result = &link->result;
    memcached_return_t code = MEMCACHED_SUCCESS;
    size_t at = 0;

    if (!ask_for(link, arena, keys, count)) {
        return false;
    }

    /* Hits come back in the order of the keys. One that matches none is out of step. */
    while (memcached_fetch_result(link->handle, &link->result, &code) != nullptr) {
        const str_t key = {memcached_result_key_value(result), memcached_result_key_length(result)};

        while (at < count && !str_equal(keys[at], key)) {
            at++;
        }
        if (at == count) {
            return note(link, MEMCACHED_PROTOCOL_ERROR);
        }
        values[at++] = str_copy(
            arena, (str_t){memcached_result_value(result), memcached_result_length(result)});
    }

    /* A connection that breaks while it is read ends the results just as the last one does. */
    return note(link, code) && (!memcached_fatal(memcached_last_error(link->handle)) ||
                                note(link, memcached_last_error(link->handle)));
}

bool memcached_link_flush(memcached_link_t *link)
{
    return is_well(link) && note(link, memcached_flush_buffers(link->handle));
}

const char *memcached_link_error(const memcached_link_t *link)
{
    return memcached_strerror(link->handle, link->failure);
}
