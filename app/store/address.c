#include "store/address.h"

/* Reads /PATH, HOST, HOST:PORT, [IPV6] or [IPV6]:PORT. `text` must outlive the address. */
static bool address_parse(arena_t *arena, const char *text, uint16_t usual_port, address_t *address)
{
    str_t rest = str_from(text);
    uint64_t port = usual_port;

    if (text[0] == '/') {
        *address = (address_t){.name = text, .socket = text};
        return true;
    }

    const bool bracketed = str_take_prefix(&rest, "[");
    const str_t host = {rest.ptr, strcspn(rest.ptr, bracketed ? "]" : ":/ \t")};

    rest = str_from(host.ptr + host.len);
    if (bracketed && !str_take_prefix(&rest, "]")) {
        return false;
    }
    if (rest.len > 0 && !(str_take_prefix(&rest, ":") && str_to_u64(rest, &port))) {
        return false;
    }
    *address = (address_t){.name = text, .host = str_copy(arena, host).ptr, .port = (uint16_t)port};
    return host.len > 0 && port > 0 && port <= UINT16_MAX;
}

bool addresses_add(task_t *task, arena_t *arena, addresses_t *addresses, const char *key,
                   setting_list_t texts, uint16_t usual_port)
{
    if (addresses->count + texts.count > ADDRESSES_MAX) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "%s: at most %d servers are possible", key,
                    ADDRESSES_MAX);
    }
    if (addresses->at == NULL) {
        addresses->at = ARENA_NEW(arena, address_t, ADDRESSES_MAX);
    }

    for (size_t i = 0; i < texts.count; i++) {
        if (!address_parse(arena, texts.at[i], usual_port, &addresses->at[addresses->count++])) {
            return FAIL(task, PROBLEM_INVALID_FIELD,
                        "%s: %s is none of HOST, HOST:PORT, [IPV6]:PORT and an absolute path", key,
                        texts.at[i]);
        }
    }
    return true;
}
