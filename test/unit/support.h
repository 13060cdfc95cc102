/* What every unit test starts with: cmocka, a task, and seeded random numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/task.h"

static task_t own_task;
static uint64_t chance_state;

static inline uint64_t chance_below(uint64_t limit)
{
    chance_state++;
    return str_hash(STR_OF(chance_state), 0) % limit;
}

static inline str_t chance_bytes(size_t most)
{
    const size_t len = chance_below(most + 1);
    char *bytes = arena_alloc(&own_task.arena, len);

    for (size_t i = 0; i < len; i++) {
        bytes[i] = (char)chance_below(256);
    }
    return (str_t){bytes, len};
}

static inline void assert_text(str_t actual, const char *expected)
{
    assert_string_equal(str_copy(&own_task.arena, actual).ptr, expected);
}

static inline int end_test(void **)
{
    task_free(&own_task);
    chance_state = 0;
    return 0;
}

#define TEST(name) static void name(void **)
#define CASE(name) cmocka_unit_test_teardown(name, end_test)
