#include "import/spoiled.h"

#include <ctype.h>

#include "base/str.h"

#define DIGITS "0123456789"

/* 1.23E+17, 1,23E+17 or 1.23E17. Without a sign or a point it may be hex, and is left alone. */
static bool has_exponent(const char *text)
{
    const bool has_point = isdigit((uint8_t)text[0]) && (text[1] == '.' || text[1] == ',');
    const char *rest = has_point ? text + 2 + strspn(text + 2, DIGITS) : text + 1;

    if (!isdigit((uint8_t)text[0]) || toupper((uint8_t)rest[0]) != 'E') {
        return false;
    }

    const char *exponent = rest + 1 + (rest[1] == '+');

    return (has_point || rest[1] == '+') && *exponent != '\0' &&
           exponent[strspn(exponent, DIGITS)] == '\0';
}

static bool take_thousands(str_t *rest)
{
    static const char *const marks[] = {",", ".", " ", "'", "\u2019", "\u00a0", "\u202f"};

    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        str_t after = *rest;

        if (str_take_prefix(&after, marks[i]) && strspn(after.ptr, DIGITS) == 3) {
            *rest = str_from(after.ptr + 3);
            return true;
        }
    }
    return false;
}

/* 42.0 or 1,234,567. */
static bool has_number_format(const char *text)
{
    static const char *const endings[] = {"", ".0", ".00", ",0", ",00", nullptr};
    const size_t digits = strspn(text, DIGITS);
    str_t rest = str_from(text + digits);

    if (digits == 0 || rest.len == 0) {
        return false;
    }
    while (digits <= 3 && take_thousands(&rest)) {
    }
    return str_index(rest, endings) >= 0;
}

/* U+FF10 to U+FF19, as a Chinese or Japanese keyboard types them. */
static bool has_only_wide_digits(str_t text)
{
    while (str_take_prefix(&text, "\xef\xbc") && text.len > 0 && (uint8_t)*text.ptr >= 0x90 &&
           (uint8_t)*text.ptr <= 0x99) {
        text = (str_t){text.ptr + 1, text.len - 1};
    }
    return text.len == 0;
}

const char *spoiled_id(const char *text)
{
    static const char *const errors[] = {"#N/A",   "#REF!", "#VALUE!", "#DIV/0!",
                                         "#NAME?", "#NUM!", "#NULL!",  "#ERROR!",
                                         "N/A",    "n/a",   "NaN",     nullptr};

    if (has_exponent(text) || has_number_format(text)) {
        return "is an id that a spreadsheet has turned into a number: export the column again as "
               "text";
    }
    if (str_index(str_from(text), errors) >= 0) {
        return "is a spreadsheet's mark for a missing value, and no id";
    }
    return has_only_wide_digits(str_from(text)) ? "is written in full-width digits: use 0 to 9"
                                                : nullptr;
}
