#include "stack/backup/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <ftw.h>
#include <glib.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

constexpr size_t BLOCK_SIZE = 256 * KIB;

constexpr int OPEN_FOLDERS = 8;

static bool cannot(task_t *task, const char *verb, const char *path)
{
    return FAIL(task, PROBLEM_UNAVAILABLE, "cannot %s %s: %s", verb, path, strerror(errno));
}

const char *tree_path(arena_t *arena, const char *folder, const char *name)
{
    return str_printf(arena, "%s/%s", folder, name).ptr;
}

bool tree_list(task_t *task, const char *root, const char *part, tree_t *tree)
{
    char *tops[] = {(char *)tree_path(&task->arena, root, part), nullptr};
    FTS *walk = fts_open(tops, FTS_LOGICAL | FTS_NOCHDIR, nullptr);
    buf_t names = {.arena = &task->arena};
    bool ok = true;

    *tree = (tree_t){};
    if (walk == nullptr) {
        return cannot(task, "read", tops[0]);
    }

    for (const FTSENT *entry; ok && (entry = fts_read(walk)) != nullptr;) {
        if (entry->fts_info == FTS_F) {
            const str_t name = str_copy(&task->arena, str_from(entry->fts_path + strlen(root) + 1));

            buf_add(&names, STR_OF(name.ptr));
            tree->count++;
            tree->bytes += (uint64_t)entry->fts_statp->st_size;
        } else if (entry->fts_errno != 0 && entry->fts_errno != ENOENT) {
            errno = entry->fts_errno;
            ok = cannot(task, "read", entry->fts_path);
        }
    }
    fts_close(walk);
    tree->names = (const char **)names.ptr;
    return ok;
}

static FILE *create(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    const int fd = g_mkdir_with_parents(folder, 0700) == 0
                       ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                       : -1;

    return fd >= 0 ? fdopen(fd, "w") : nullptr;
}

/* `out` may be null. A failure shows in ferror(). */
static void pump(FILE *in, FILE *out, digest_t *digest)
{
    char *block = heap_resize(nullptr, BLOCK_SIZE);
    EVP_MD_CTX *hash = EVP_MD_CTX_new();

    EVP_DigestInit_ex(hash, EVP_sha256(), nullptr);
    while (!feof(in) && !ferror(in) && (out == nullptr || !ferror(out))) {
        const size_t size = fread(block, 1, BLOCK_SIZE, in);

        EVP_DigestUpdate(hash, block, size);
        if (out != nullptr) {
            fwrite(block, 1, size, out);
        }
    }
    EVP_DigestFinal_ex(hash, digest->bytes, nullptr);
    EVP_MD_CTX_free(hash);
    free(block);
}

static bool pump_into(task_t *task, FILE *in, const char *to, digest_t *digest)
{
    FILE *out = create(to);

    if (out == nullptr) {
        return cannot(task, "create", to);
    }
    pump(in, out, digest);

    const bool failed = ferror(out);

    return (fclose(out) == 0 && !failed) || cannot(task, "write", to);
}

bool tree_copy(task_t *task, const char *from, const char *to, digest_t *digest)
{
    FILE *in = fopen(from, "re");
    bool ok = true;

    if (in == nullptr) {
        return errno == ENOENT ? FAIL(task, PROBLEM_NOT_FOUND, "%s is missing", from)
                               : cannot(task, "read", from);
    }

    if (to != nullptr) {
        ok = pump_into(task, in, to, digest);
    } else {
        pump(in, nullptr, digest);
    }
    ok = ok && (!ferror(in) || cannot(task, "read", from));
    fclose(in);
    return ok;
}

bool tree_require_room(task_t *task, const char *folder, uint64_t bytes)
{
    struct statvfs disk;

    if (statvfs(folder, &disk) != 0) {
        return cannot(task, "measure", folder);
    }

    const uint64_t room = (uint64_t)disk.f_bavail * disk.f_frsize;

    return room >= bytes ||
           FAIL(task, PROBLEM_STORAGE_FULL,
                "the disk of %s has %" PRIu64 " MiB free, and %" PRIu64 " MiB are needed", folder,
                room / MIB, howmany(bytes, MIB));
}

bool tree_flush(task_t *task, const char *folder)
{
    const int fd = open(folder, O_RDONLY | O_CLOEXEC);
    const bool ok = (fd >= 0 && syncfs(fd) == 0) || cannot(task, "write", folder);

    if (fd >= 0) {
        close(fd);
    }
    return ok;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    remove(path);
    return 0;
}

void tree_remove(const char *path)
{
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
