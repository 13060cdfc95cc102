#include "base/encode.h"

#include <ctype.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

void encode_hex(buf_t *out, str_t bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *text = buf_reserve(out, bytes.len * 2);

    for (size_t i = 0; i < bytes.len; i++) {
        *text++ = digits[(uint8_t)bytes.ptr[i] >> 4];
        *text++ = digits[(uint8_t)bytes.ptr[i] & 0xf];
    }
    out->len += bytes.len * 2;
}

void encode_base64(buf_t *out, str_t bytes)
{
    uint8_t *text = (uint8_t *)buf_reserve(out, howmany(bytes.len, 3) * 4);

    out->len += (size_t)EVP_EncodeBlock(text, (const uint8_t *)bytes.ptr, (int)bytes.len);
}

/* Swaps the two characters in which the base64 alphabets differ. */
static void swap_alphabet(char *text, size_t len, const char *from, const char *to)
{
    for (size_t i = 0; i < len; i++) {
        if (text[i] == from[0] || text[i] == from[1]) {
            text[i] = to[text[i] == from[1]];
        }
    }
}

void encode_base64url(buf_t *out, str_t bytes)
{
    const size_t start = out->len;

    encode_base64(out, bytes);
    out->len = start + howmany(bytes.len * 4, 3);
    swap_alphabet(out->ptr + start, out->len - start, "+/", "-_");
}

bool decode_base64(buf_t *out, str_t text)
{
    buf_t padded = {};

    while (text.len > 0 && text.ptr[text.len - 1] == '=') {
        text.len--;
    }
    if (text.len % 4 == 1 || str_contains(text, STR("=")) || str_trim(text).len != text.len) {
        return false;
    }

    buf_add(&padded, text);
    buf_add(&padded, (str_t){"==", roundup(text.len, 4) - text.len});
    swap_alphabet(padded.ptr, padded.len, "-_", "+/");

    const int len = EVP_DecodeBlock((uint8_t *)buf_reserve(out, padded.len),
                                    (const uint8_t *)buf_text(&padded), (int)padded.len);

    buf_free(&padded);
    if (len < 0) {
        return false;
    }
    out->len += text.len * 3 / 4;
    return true;
}

void encode_percent(buf_t *out, str_t bytes)
{
    for (size_t i = 0; i < bytes.len; i++) {
        const uint8_t byte = (uint8_t)bytes.ptr[i];

        if (isalnum(byte) || byte == '-' || byte == '.' || byte == '_' || byte == '~') {
            buf_add_char(out, (char)byte);
        } else {
            buf_printf(out, "%%%02X", byte);
        }
    }
}

bool decode_percent(buf_t *out, str_t text, bool plus_is_space)
{
    for (size_t i = 0; i < text.len; i++) {
        int byte = plus_is_space && text.ptr[i] == '+' ? ' ' : text.ptr[i];

        if (byte == '%') {
            const int high = i + 2 < text.len ? OPENSSL_hexchar2int((uint8_t)text.ptr[++i]) : -1;
            const int low = high >= 0 ? OPENSSL_hexchar2int((uint8_t)text.ptr[++i]) : -1;

            if (low < 0) {
                return false;
            }
            byte = high << 4 | low;
        }
        buf_add_char(out, (char)byte);
    }
    return true;
}
