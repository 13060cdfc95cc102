#include "http/json.h"

#include <ctype.h>
#include <json-c/json_visit.h>

#include "base/text.h"

constexpr int MAX_DEPTH = 32;

/* json-c checks the structure. This walks the tokens, and each function returns a fault or null. */
typedef struct {
    str_t rest;
    size_t members;      /* colons seen */
    bool string_had_nul; /* the last string */
} lexer_t;

static char peek(const lexer_t *lexer)
{
    return lexer->rest.len > 0 ? lexer->rest.ptr[0] : '\0';
}

static void skip(lexer_t *lexer, size_t len)
{
    len = MIN(len, lexer->rest.len);
    lexer->rest = (str_t){lexer->rest.ptr + len, lexer->rest.len - len};
}

static bool take_any(lexer_t *lexer, const char *choices)
{
    const bool found = peek(lexer) != '\0' && strchr(choices, peek(lexer)) != nullptr;

    skip(lexer, found);
    return found;
}

static size_t take_digits(lexer_t *lexer)
{
    size_t count = 0;

    for (; isdigit((unsigned char)peek(lexer)); count++) {
        skip(lexer, 1);
    }
    return count;
}

static const char *lex_number(lexer_t *lexer)
{
    const char *start = lexer->rest.ptr;
    const bool negative = take_any(lexer, "-");
    const bool leading_zero = peek(lexer) == '0';
    const size_t digits = take_digits(lexer);
    const str_t whole = {start, negative + digits};
    const bool fraction = take_any(lexer, ".");

    if (digits == 0 || (leading_zero && digits > 1) || (fraction && take_digits(lexer) == 0)) {
        return "a malformed number";
    }
    if (take_any(lexer, "eE")) {
        take_any(lexer, "+-");
        return take_digits(lexer) > 0 ? nullptr : "a malformed number";
    }

    const bool fits =
        fraction || (negative ? str_to_i64(whole, &(int64_t){}) : str_to_u64(whole, &(uint64_t){}));

    return fits ? nullptr : "an integer that does not fit 64 bits";
}

/* Takes the first two hex digits of an escaped surrogate, whose second digit is among `second`. */
static bool take_surrogate(lexer_t *lexer, const char *second)
{
    lexer_t ahead = *lexer;

    if (!str_take_prefix(&ahead.rest, "\\u") || !take_any(&ahead, "dD") ||
        !take_any(&ahead, second)) {
        return false;
    }
    skip(lexer, sizeof("\\uD800") - 1);
    return true;
}

static const char *lex_escape(lexer_t *lexer)
{
    const bool high = take_surrogate(lexer, "89abAB");
    const bool low = take_surrogate(lexer, "cdefCDEF");

    if (high || low) {
        return high && low ? nullptr : "half of a surrogate pair";
    }
    if (str_take_prefix(&lexer->rest, "\\u0000")) {
        lexer->string_had_nul = true;
    } else {
        skip(lexer, 2);
    }
    return nullptr;
}

static const char *lex_string(lexer_t *lexer)
{
    const char *fault = nullptr;

    lexer->string_had_nul = false;
    skip(lexer, 1);
    while (fault == nullptr && lexer->rest.len > 0 && peek(lexer) != '"') {
        if (peek(lexer) == '\\') {
            fault = lex_escape(lexer);
        } else if ((uint8_t)peek(lexer) < ' ') {
            fault = "a control character that is not escaped";
        } else {
            skip(lexer, 1);
        }
    }
    skip(lexer, fault == nullptr);
    return fault;
}

static const char *lex_token(lexer_t *lexer)
{
    if (peek(lexer) == '"') {
        return lex_string(lexer);
    }
    if (take_any(lexer, ":")) {
        lexer->members++;
        return lexer->string_had_nul ? "a NUL in a key" : nullptr;
    }
    if (peek(lexer) == '-' || isdigit((unsigned char)peek(lexer))) {
        return lex_number(lexer);
    }

    const bool known = take_any(lexer, "{}[], \t\r\n") || str_take_prefix(&lexer->rest, "true") ||
                       str_take_prefix(&lexer->rest, "false") ||
                       str_take_prefix(&lexer->rest, "null");

    return known ? nullptr : "an unexpected character";
}

static bool check_tokens(task_t *task, str_t text, size_t *members)
{
    lexer_t lexer = {.rest = text};

    if (text_length(text) < 0) {
        return FAIL(task, PROBLEM_MALFORMED, "the JSON is not valid UTF-8");
    }
    while (lexer.rest.len > 0) {
        const char *fault = lex_token(&lexer);

        if (fault != nullptr) {
            return FAIL(task, PROBLEM_MALFORMED, "the JSON has %s near byte %zu", fault,
                        text.len - lexer.rest.len);
        }
    }
    *members = lexer.members;
    return true;
}

static int count_member(json_object *, int flags, json_object *, const char *key, size_t *,
                        void *members)
{
    *(size_t *)members += key != nullptr && flags != JSON_C_VISIT_SECOND;
    return JSON_C_VISIT_RETURN_CONTINUE;
}

static void release_tree(void *tree)
{
    json_object_put(tree);
}

static bool build_tree(task_t *task, str_t text, json_object **tree)
{
    json_tokener *tokener = json_tokener_new_ex(MAX_DEPTH);

    ENSURE(tokener != nullptr);
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
    *tree = json_tokener_parse_ex(tokener, text.ptr, (int)text.len);
    arena_on_reset(&task->arena, release_tree, *tree);

    const enum json_tokener_error error = json_tokener_get_error(tokener);
    const size_t end = json_tokener_get_parse_end(tokener);

    json_tokener_free(tokener);
    if (error == json_tokener_success && end == text.len) {
        return true;
    }
    return FAIL(task, PROBLEM_MALFORMED, "the JSON is malformed near byte %zu: %s", end,
                error == json_tokener_continue ? "it ends too early"
                                               : json_tokener_error_desc(error));
}

bool json_parse(task_t *task, str_t text, json_object **tree)
{
    const str_t trimmed = str_trim(text);
    size_t members_written = 0;
    size_t members_kept = 0;

    if (trimmed.len == 0 || trimmed.ptr[0] != '{') {
        return FAIL(task, PROBLEM_MALFORMED, "a JSON object is expected");
    }
    if (!check_tokens(task, text, &members_written) || !build_tree(task, text, tree)) {
        return false;
    }

    json_c_visit(*tree, 0, count_member, &members_kept);
    return members_kept == members_written ||
           FAIL(task, PROBLEM_MALFORMED, "the JSON has an object with a repeated key");
}

str_t json_str(json_object *value)
{
    if (!json_object_is_type(value, json_type_string)) {
        return STR("");
    }
    return (str_t){json_object_get_string(value), (size_t)json_object_get_string_len(value)};
}

json_object *json_member(json_object *object, const char *key)
{
    json_object *member = nullptr;

    json_object_object_get_ex(object, key, &member);
    return member;
}

str_t json_compact(json_object *value)
{
    str_t text = {};

    text.ptr = json_object_to_json_string_length(
        value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &text.len);
    ENSURE(text.ptr != nullptr);
    return text;
}
