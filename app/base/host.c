#include "base/host.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config.h"

host_settings_t host_settings;

static const setting_t keys[] = {
    {SETTING(host_settings_t, mode, CHOICE), .fallback = "full",
     .choices = (const char *const[]){"full", "push", nullptr},
     .doc = "With `push`, clients reach only the device routes, and nothing is pushed "
            "automatically."},
    {SETTING(host_settings_t, secret, TEXT), .required = true, .min = 32,
     .doc = "Seals tokens, server keys and cursors, so changing it voids them all. Random, and the "
            "same on every host."},
    {SETTING(host_settings_t, run_dir, PATH), .fallback = "/run/belfry",
     .doc = "Where the processes of one host find their sockets and shared memory."},
    {},
};

static bool check(task_t *task, const char *, void *)
{
    return host_settings.run_dir != nullptr ||
           FAIL(task, PROBLEM_MISSING_FIELD, "run_dir must not be empty");
}

const settings_section_t host_section = {
    .name = "belfry",
    .doc = "The deployment as a whole.",
    .values = &host_settings,
    .settings = keys,
    .check = check,
};

/*
 * A System V segment that is marked for removal can still be attached by its id, and goes away
 * with its last user. So a crash leaves no litter, and a stalled disk cannot block an access. The
 * id is kept in a file. Ids are reused, so a random tag in both places proves that it is ours.
 */
typedef struct {
    int id;
    uint64_t tag;
} segment_name_t;

static uint64_t *tag_of(void *memory, size_t size)
{
    return (uint64_t *)((char *)memory + size) - 1;
}

static void *attach(int id)
{
    void *memory = shmat(id, nullptr, 0);

    return (intptr_t)memory == -1 ? nullptr : memory;
}

static void *attach_existing(int fd, size_t size)
{
    segment_name_t name;
    struct shmid_ds status;

    if (pread(fd, &name, sizeof(name), 0) != sizeof(name) ||
        shmctl(name.id, IPC_STAT, &status) != 0 || status.shm_segsz != size) {
        return nullptr;
    }

    void *memory = attach(name.id);

    if (memory != nullptr && *tag_of(memory, size) != name.tag) {
        shmdt(memory);
        return nullptr;
    }
    return memory;
}

/* The segment belongs to the folder's owner, so a command run by root locks no role out. */
static void *create(int fd, size_t size, void (*prepare)(void *), const struct stat *folder)
{
    segment_name_t name = {.id = shmget(IPC_PRIVATE, size, IPC_CREAT | 0600)};
    struct shmid_ds owner = {
        .shm_perm = {.uid = folder->st_uid, .gid = folder->st_gid, .mode = 0600}};
    void *memory = name.id >= 0 ? attach(name.id) : nullptr;

    if (name.id >= 0) {
        shmctl(name.id, IPC_SET, &owner);
        shmctl(name.id, IPC_RMID, nullptr);
    }
    if (memory == nullptr || fchown(fd, folder->st_uid, (gid_t)-1) != 0) {
        return nullptr;
    }

    crypto_random(&name.tag, sizeof(name.tag));
    *tag_of(memory, size) = name.tag;
    if (prepare != nullptr) {
        prepare(memory);
    }
    return pwrite(fd, &name, sizeof(name), 0) == sizeof(name) ? memory : nullptr;
}

void *host_share(task_t *task, const char *name, size_t size, void (*prepare)(void *memory))
{
    const size_t tagged_size = roundup(size, sizeof(uint64_t)) + sizeof(uint64_t);
    const char *path =
        str_printf(&task->arena, "%s/%s-" PACKAGE_VERSION ".shm", host_settings.run_dir, name).ptr;
    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    struct stat folder;
    void *memory = nullptr;

    if (fd >= 0 && flock(fd, LOCK_EX) == 0 && stat(host_settings.run_dir, &folder) == 0) {
        memory = attach_existing(fd, tagged_size);
        memory = memory != nullptr ? memory : create(fd, tagged_size, prepare, &folder);
    }
    if (memory == nullptr) {
        task_set_problem(task, PROBLEM_INTERNAL, nullptr, "cannot share memory through %s: %s",
                         path, strerror(errno));
    }
    if (fd >= 0) {
        close(fd);
    }
    return memory;
}
