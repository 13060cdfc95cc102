#include "store/address.h"

#include "base/endpoint.h"

/* `text` must outlive the address. */
static bool address_parse(arena_t *arena, const char *text, uint16_t usual_port, address_t *address)
{
    endpoint_t endpoint;

    if (!endpoint_parse(text, usual_port, &endpoint)) {
        return false;
    }
    *address = endpoint.port == 0 ? (address_t){.name = text, .socket = text}
                                  : (address_t){.name = text,
                                                .host = str_copy(arena, endpoint.host).ptr,
                                                .port = endpoint.port};
    return true;
}

bool addresses_add(task_t *task, arena_t *arena, addresses_t *addresses, const char *key,
                   setting_list_t texts, uint16_t usual_port)
{
    if (addresses->count + texts.count > ADDRESSES_MAX) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "%s: at most %d servers are possible", key,
                    ADDRESSES_MAX);
    }
    if (addresses->at == nullptr) {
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
