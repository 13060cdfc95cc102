#include "media/hold.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "media/disk.h"
#include "media/settings.h"

static int open_folder(void)
{
    return open(media_settings.dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static void close_folder(void *fd)
{
    close(*(const int *)fd);
}

bool hold_begin(task_t *task)
{
    const int fd = open_folder();

    if (fd >= 0) {
        arena_on_reset(&task->arena, close_folder, arena_copy(&task->arena, &fd, sizeof(fd)));
    }
    return (fd >= 0 && flock(fd, LOCK_EX) == 0) || disk_failed(task, "lock", media_settings.dir);
}

bool hold_is_on(void)
{
    const int fd = open_folder();
    const bool held = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;

    if (fd >= 0) {
        close(fd);
    }
    return held;
}
