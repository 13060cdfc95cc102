#include "base/pack.h"

constexpr int PAYLOAD_BITS = 7;
constexpr int MORE = 0x80;

void pack_number(buf_t *out, uint64_t number)
{
    for (; number >= MORE; number >>= PAYLOAD_BITS) {
        buf_add_char(out, (char)(number | MORE));
    }
    buf_add_char(out, (char)number);
}

void pack_bytes(buf_t *out, str_t bytes)
{
    pack_number(out, bytes.len);
    buf_add(out, bytes);
}

static str_t take(unpack_t *in, uint64_t len)
{
    if (in->broken || len == 0 || len > in->rest.len) {
        in->broken |= len > 0;
        return STR("");
    }

    const str_t taken = {in->rest.ptr, len};

    in->rest = (str_t){in->rest.ptr + len, in->rest.len - len};
    return taken;
}

uint64_t unpack_number(unpack_t *in)
{
    uint64_t number = 0;

    for (unsigned shift = 0; shift < 64; shift += PAYLOAD_BITS) {
        const uint8_t byte = (uint8_t)take(in, 1).ptr[0];

        number |= (uint64_t)(byte & ~MORE) << shift;
        if (byte < MORE) {
            return in->broken ? 0 : number;
        }
    }

    in->broken = true;
    return 0;
}

str_t unpack_bytes(unpack_t *in)
{
    return take(in, unpack_number(in));
}
