#include "entity/word_filter.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "entity/settings.h"

constexpr size_t MAX_LIST_SIZE = 16 * MIB;

static arena_t keep;
static str_t *terms; /* normalised and sorted */
static size_t term_count;

/* Folded, with every run of white space as one space. */
static str_t normalise(arena_t *arena, str_t text)
{
    const str_t folded = str_trim(text_fold(arena, text));
    char *bytes = arena_alloc(arena, folded.len);
    size_t len = 0;

    for (size_t i = 0; i < folded.len; i++) {
        if (!isspace((unsigned char)folded.ptr[i])) {
            bytes[len++] = folded.ptr[i];
        } else if (bytes[len - 1] != ' ') {
            bytes[len++] = ' ';
        }
    }
    return (str_t){bytes, len};
}

static int compare_terms(const void *left, const void *right)
{
    return str_compare(*(const str_t *)left, *(const str_t *)right);
}

bool word_filter_set(task_t *task, str_t text)
{
    buf_t list = {.arena = &keep};

    for (size_t line_number = 1; text.len > 0; line_number++) {
        const str_t line = str_cut_line(&text);
        const str_t term = str_copy(&keep, normalise(&task->arena, line));

        if (text_length(line) < 0 || str_contains(line, STR("\0"))) {
            return FAIL(task, PROBLEM_INVALID_FIELD, "line %zu is not UTF-8", line_number);
        }
        if (term.len > 0) {
            buf_add(&list, STR_OF(term));
        }
    }

    terms = (str_t *)list.ptr;
    term_count = list.len / sizeof(str_t);
    if (term_count > 0) {
        qsort(terms, term_count, sizeof(str_t), compare_terms);
    }
    return true;
}

bool word_filter_open(task_t *task)
{
    const char *path = content_settings.word_list;
    str_t text;

    return path == nullptr ||
           (file_read(task, path, MAX_LIST_SIZE, &text) &&
            (word_filter_set(task, text) ||
             FAIL(task, task->problem.kind, "%s: %s", path, task->problem.detail)));
}

/* The first term that is not before `text`, or null. */
static const str_t *first_term_from(str_t text)
{
    size_t low = 0;

    for (size_t high = term_count; low < high;) {
        const size_t middle = (low + high) / 2;

        if (str_compare(terms[middle], text) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < term_count ? &terms[low] : nullptr;
}

static bool has_term_at(str_t text, size_t start)
{
    for (size_t end = start + 1; end <= text.len; end++) {
        const str_t candidate = {text.ptr + start, end - start};
        const str_t *term = first_term_from(candidate);

        if (term == nullptr || term->len < candidate.len ||
            !str_equal((str_t){term->ptr, candidate.len}, candidate)) {
            return false;
        }
        if (term->len == candidate.len && text_is_word_edge(text, end)) {
            return true;
        }
    }
    return false;
}

bool word_filter_matches(arena_t *arena, str_t text)
{
    const str_t normal = term_count > 0 ? normalise(arena, text) : STR("");

    for (size_t start = 0; start < normal.len; start++) {
        if (text_is_word_edge(normal, start) && has_term_at(normal, start)) {
            return true;
        }
    }
    return false;
}

bool word_filter_check(task_t *task, const shape_t *shape, const void *input)
{
    const field_t *field = nullptr;

    for (size_t i = 0; term_count > 0 && (field = shape_field(shape, i)) != nullptr; i++) {
        if ((field->flags & FIELD_PROSE) &&
            word_filter_matches(&task->arena, field_value(field, input)->text)) {
            return FAIL_FIELD(task, PROBLEM_FILTERED, field->name,
                              "%s has a word that is not allowed", field->name);
        }
    }
    return true;
}
