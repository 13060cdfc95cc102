#include "push/word.h"

#include <ctype.h>

#include "base/emit.h"

bool word_is_plain(str_t word, const char *also)
{
    for (size_t i = 0; i < word.len; i++) {
        const unsigned char each = (unsigned char)word.ptr[i];

        if (!isalnum(each) && (each == '\0' || strchr(also, each) == nullptr)) {
            return false;
        }
    }
    return word.len > 0;
}

const char *word_name_check(str_t name)
{
    return word_is_plain(name, "_-.:~") && name.len <= WORD_MAX_NAME
               ? nullptr
               : "1 to 100 letters, digits or characters of _-.:~";
}

bool word_require_name(task_t *task, const char *field, str_t name)
{
    const char *form = word_name_check(name);

    return form == nullptr ||
           FAIL_FIELD(task, PROBLEM_INVALID_FIELD, field, "%s must be %s", field, form);
}

str_t word_lower(arena_t *arena, str_t word)
{
    char *lower = arena_alloc(arena, word.len + 1);

    for (size_t i = 0; i < word.len; i++) {
        lower[i] = (char)tolower((unsigned char)word.ptr[i]);
    }
    lower[word.len] = '\0';
    return (str_t){lower, word.len};
}

void word_set_add(buf_t *set, str_t word)
{
    if (word_set_has(buf_str(set), word)) {
        return;
    }
    if (set->len == 0) {
        buf_add_char(set, ',');
    }
    buf_add(set, word);
    buf_add_char(set, ',');
}

str_t word_set_of(arena_t *arena, const value_t *list)
{
    buf_t set = {.arena = arena};

    for (size_t i = 0; i < list->count; i++) {
        word_set_add(&set, list->items[i].text);
    }
    return buf_str(&set);
}

bool word_set_has(str_t set, str_t word)
{
    while (set.len > 0) {
        if (str_equal(str_cut(&set, ','), word)) {
            return true;
        }
    }
    return false;
}

void word_set_emit(buf_t *out, const char *key, str_t set)
{
    emit_open(out, key, '[');
    while (set.len > 0) {
        const str_t word = str_cut(&set, ',');

        if (word.len > 0) {
            emit_str(out, nullptr, word);
        }
    }
    emit_close(out, ']');
}
