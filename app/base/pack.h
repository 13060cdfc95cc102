/* Compact binary encoding for cursors, events and other stored blobs: LEB128 numbers and bytes. */
#pragma once

#include "base/buf.h"

void pack_number(buf_t *out, uint64_t number);
void pack_bytes(buf_t *out, str_t bytes);

/* Reading past the end gives zeros and sets `broken`, so callers read freely and check once. */
typedef struct {
    str_t rest;
    bool broken;
} unpack_t;

uint64_t unpack_number(unpack_t *in);
str_t unpack_bytes(unpack_t *in);

static inline bool unpack_has_more(const unpack_t *in)
{
    return !in->broken && in->rest.len > 0;
}
