/* What every file may assume: sized integers, booleans and checked invariants. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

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
