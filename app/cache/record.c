#include "cache/record.h"

#include "base/crypto.h"
#include "cache/settings.h"

typedef struct {
    uint64_t checksum; /* of everything after it, seeded with the layout */
    record_key_t key;
    uint64_t position;
} header_t;

static uint64_t checksum_of(str_t encoded, uint64_t layout)
{
    return str_hash((str_t){encoded.ptr + sizeof(uint64_t), encoded.len - sizeof(uint64_t)},
                    layout);
}

void record_encode(buf_t *out, const record_t *record, uint64_t layout)
{
    const size_t start = out->len;
    header_t header = {.key = record->key, .position = record->position};

    buf_add(out, STR_OF(header));
    buf_add(out, record->value);
    header.checksum = checksum_of((str_t){out->ptr + start, out->len - start}, layout);
    memcpy(out->ptr + start, &header, sizeof(header));
}

bool record_decode(str_t bytes, uint64_t layout, record_t *record)
{
    header_t header;

    if (bytes.len < sizeof(header)) {
        return false;
    }

    memcpy(&header, bytes.ptr, sizeof(header));
    if (header.checksum != checksum_of(bytes, layout) || header.position < record->needs ||
        !str_equal(STR_OF(header.key), STR_OF(record->key))) {
        return false;
    }

    record->position = header.position;
    record->value = (str_t){bytes.ptr + sizeof(header), bytes.len - sizeof(header)};
    record->found = true;
    return true;
}

usec_t record_lifetime(void)
{
    return cache_settings.ttl - (usec_t)crypto_random_below((uint64_t)cache_settings.ttl / 4);
}
