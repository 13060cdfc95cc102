/* What every file may assume: sized integers and checked invariants. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* howmany() and roundup() */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Unlike the system's, these evaluate each argument once. They are not constant expressions. */
#undef MIN
#undef MAX
#define MIN(a, b) PICK(a, <, b, __COUNTER__)
#define MAX(a, b) PICK(a, >, b, __COUNTER__)
#define PICK(a, beats, b, serial) PICK_NAMED(a, beats, b, serial)
#define PICK_NAMED(a, beats, b, serial)                                      \
    __extension__({                                                          \
        const typeof((a) + (b)) left_##serial = (a);                         \
        const typeof((a) + (b)) right_##serial = (b);                        \
        left_##serial beats right_##serial ? left_##serial : right_##serial; \
    })

/* -1, 0 or 1, as qsort() wants it. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

constexpr size_t KIB = 1024;
constexpr size_t MIB = 1024 * KIB;

#define PRINTF_LIKE(format_at) [[gnu::format(printf, format_at, (format_at) + 1)]]
#define VPRINTF_LIKE(format_at) [[gnu::format(printf, format_at, 0)]]

/* Checks an invariant, in production too. Never use it on input or on a peer's behaviour. */
#define ENSURE(condition) \
    (__builtin_expect(!(condition), 0) ? ensure_failed(#condition, __FILE__, __LINE__) : (void)0)

[[noreturn]] void ensure_failed(const char *condition, const char *file, int line);

/* Heap memory, released with free(). These abort when memory runs out: roles are supervised. */
[[gnu::returns_nonnull]] void *heap_zeroed(size_t count, size_t size);
[[gnu::returns_nonnull]] void *heap_resize(void *block, size_t size);
