/* What every file may assume: sized integers, booleans and checked invariants. */
#pragma once

#include <stdbool.h>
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
        const __typeof__((a) + (b)) left_##serial = (a);                     \
        const __typeof__((a) + (b)) right_##serial = (b);                    \
        left_##serial beats right_##serial ? left_##serial : right_##serial; \
    })

/* -1, 0 or 1, as qsort() wants it. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

#define UNUSED __attribute__((unused))
#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define VPRINTF_LIKE(format_at) __attribute__((format(printf, format_at, 0)))

/* Checks an invariant, in production too. Never use it on input or on a peer's behaviour. */
#define ENSURE(condition) \
    (__builtin_expect(!(condition), 0) ? ensure_failed(#condition, __FILE__, __LINE__) : (void)0)

_Noreturn void ensure_failed(const char *condition, const char *file, int line);

/* Heap memory, released with free(). These abort when memory runs out: roles are supervised. */
void *heap_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *heap_resize(void *block, size_t size) __attribute__((returns_nonnull));
