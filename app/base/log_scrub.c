#include "base/log_scrub.h"

#include <ctype.h>

#include "base/emit.h"
#include "base/text.h"

constexpr int SHORTEST_SECRET = 32;
constexpr int MAX_SHOWN = 1024;

static bool is_token_byte(char byte)
{
    return isalnum((uint8_t)byte) || byte == '_' || byte == '-' || byte == '+' || byte == '=';
}

static bool is_uuid(str_t run)
{
    static const char form[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    bool fits = run.len == strlen(form);

    for (size_t i = 0; fits && i < run.len; i++) {
        fits = form[i] == '-' ? run.ptr[i] == '-' : isxdigit((uint8_t)run.ptr[i]);
    }
    return fits;
}

static bool is_snake_case(str_t run)
{
    for (size_t i = 0; i < run.len; i++) {
        if (!islower((uint8_t)run.ptr[i]) && run.ptr[i] != '_') {
            return false;
        }
    }
    return str_contains(run, STR("_"));
}

/* The first secret that starts from `from` and before `to`; if none, an empty string at `to`. */
static str_t find_secret(str_t text, size_t from, size_t to)
{
    while (from < to && text.len - from >= SHORTEST_SECRET) {
        str_t run = {text.ptr + from, 0};

        while (from + run.len < text.len && is_token_byte(run.ptr[run.len])) {
            run.len++;
        }
        if (run.len >= SHORTEST_SECRET && !is_uuid(run) && !is_snake_case(run)) {
            return run;
        }
        from += run.len + 1;
    }
    return (str_t){text.ptr + to, 0};
}

void log_emit_scrubbed(buf_t *line, const char *key, str_t text, size_t most)
{
    const size_t shown = text_truncate(text, MIN(most, MAX_SHOWN)).len;
    char clean[MAX_SHOWN + sizeof(LOG_REMOVED "...")];
    char *end = clean;
    size_t at = 0;

    /* A secret that the limit cuts through is judged whole. */
    while (at < shown) {
        const str_t secret = find_secret(text, at, shown);

        end = mempcpy(end, text.ptr + at, (size_t)(secret.ptr - text.ptr) - at);
        end = secret.len > 0 ? stpcpy(end, LOG_REMOVED) : end;
        at = (size_t)(secret.ptr - text.ptr) + secret.len;
    }
    end = at < text.len ? stpcpy(end, "...") : end;
    emit_str(line, key, (str_t){clean, (size_t)(end - clean)});
}
