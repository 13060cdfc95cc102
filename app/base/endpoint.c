#include "base/endpoint.h"

bool endpoint_parse(const char *text, uint16_t usual_port, endpoint_t *endpoint)
{
    str_t rest = str_from(text);
    uint64_t port = usual_port;

    if (text[0] == '/') {
        *endpoint = (endpoint_t){.host = rest};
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
    *endpoint = (endpoint_t){host, (uint16_t)port};
    return host.len > 0 && port > 0 && port <= UINT16_MAX;
}
