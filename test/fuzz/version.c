/* What devices say about themselves: two versions, against a plain model, and a locale. */
#include "fuzz.h"

#include "push/device/trait.h"

constexpr int MAX_PARTS = 6;
constexpr int LOCALE_COLUMN = 40;

const str_t seeds[] = {
    SEED("6.3\n6.3.0"),
    SEED("v6.10.0-beta+7\n 6.2.9 (412)"),
    SEED("4294967295.0.0.0.0.1\n4294967296"),
    SEED("ZH_hant_tw\n"),
    SEED("en_US.UTF-8\n0"),
    {},
};

typedef struct {
    uint64_t at[MAX_PARTS];
} parts_t;

/* Of a text that is known to be a version. */
static parts_t parts_of(arena_t *arena, str_t version)
{
    char *rest = strpbrk(str_copy(arena, version).ptr, "0123456789");
    parts_t parts = {};

    for (size_t i = 0; i == 0 || (i < MAX_PARTS && *rest++ == '.'); i++) {
        parts.at[i] = strtoull(rest, &rest, 10);
    }
    return parts;
}

static int compare_parts(parts_t a, parts_t b)
{
    int order = 0;

    for (size_t i = 0; order == 0 && i < MAX_PARTS; i++) {
        order = COMPARE(a.at[i], b.at[i]);
    }
    return order;
}

static void check_locale(arena_t *arena, str_t text)
{
    if (trait_locale_check(text) == nullptr) {
        const str_t locale = trait_locale(arena, text);

        ENSURE(locale.len <= LOCALE_COLUMN && trait_locale_check(locale) == nullptr);
        ENSURE(str_equal(trait_locale(arena, locale), locale));
    }
}

static void check(task_t *task, str_t input)
{
    arena_t *arena = &task->arena;
    str_t second = input;
    const str_t first = str_cut(&second, '\n');
    const str_t keys[] = {trait_version_key(arena, first), trait_version_key(arena, second)};

    check_locale(arena, first);
    ENSURE(keys[0].len <= MAX_PARTS * sizeof(uint32_t));
    ENSURE((keys[0].len > 0) == (trait_version_check(first) == nullptr));
    if (keys[0].len > 0 && keys[1].len > 0) {
        const int order = str_compare(keys[0], keys[1]);

        ENSURE(COMPARE(order, 0) == compare_parts(parts_of(arena, first), parts_of(arena, second)));
    }
}
