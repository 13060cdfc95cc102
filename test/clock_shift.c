/*
 * Preloaded into a host's processes, so that a test can step their wall clock. The file that
 * CLOCK_SHIFT names holds the seconds to add, as one int64_t. It allocates nothing, because ASan's
 * allocator reads the clock.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static const volatile int64_t *shift;

[[gnu::constructor]] static void map_shift(void)
{
    const char *path = getenv("CLOCK_SHIFT");
    const int fd = path != nullptr ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    shift = mmap(nullptr, sizeof(*shift), PROT_READ, MAP_SHARED, fd, 0);
    if (shift == MAP_FAILED) {
        abort();
    }
    close(fd);
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    const long result = syscall(SYS_clock_gettime, clock_id, tp);

    if (result == 0 && clock_id == CLOCK_REALTIME && shift != nullptr) {
        tp->tv_sec += *shift;
    }
    return (int)result;
}
