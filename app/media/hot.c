#include "media/hot.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "media/disk.h"
#include "media/playback.h"
#include "media/settings.h"

/* Keys, one a line, with a line break before the first too. */
#define LIST_NAME "list"
constexpr size_t LIST_MAX = 16 * MIB;

/* What a thumbnail is taken to weigh, since only results are measured. */
constexpr int64_t THUMBNAIL_SIZE = 128 * KIB;

constexpr int MOST_FAILURES = 5;

typedef struct {
    buf_t keys;
    int64_t room;
} choice_t;

static bool is_listed(arena_t *arena, str_t list, const char *key)
{
    return str_contains(list, str_printf(arena, "\n%s\n", key));
}

static void choose_file(choice_t *choice, uint64_t media, blob_t blob, int64_t size)
{
    arena_t *arena = choice->keys.arena;
    const char *key = blob_key(arena, media, blob);

    if (size <= choice->room && !is_listed(arena, buf_str(&choice->keys), key)) {
        choice->room -= size;
        buf_printf(&choice->keys, "%s\n", key);
    }
}

static void choose_media(choice_t *choice, const media_t *media)
{
    if (media != nullptr) {
        choose_file(choice, media->id, blob_result(media), media->size);
    }
    if (media != nullptr && media->has_thumbnail) {
        choose_file(choice, media->id, blob_thumbnail(media), THUMBNAIL_SIZE);
    }
}

static bool read_list(task_t *task, str_t *list)
{
    const char *path = disk_path(&task->arena, DISK_HOT, LIST_NAME);

    *list = STR("");
    return access(path, F_OK) != 0 || file_read(task, path, LIST_MAX, list);
}

/* A media disk that is full must not keep the caller from the rest of the hot set. */
static void replace_list(task_t *task, str_t list)
{
    const char *path = disk_path(&task->arena, DISK_HOT, LIST_NAME);
    str_t before = {};
    GError *error = nullptr;

    if (!read_list(task, &before)) {
        task_excuse(task, task->problem.kind);
    }
    if (!str_equal(before, list) &&
        !g_file_set_contents(path, list.ptr, (gssize)list.len, &error)) {
        log_error("keep_hot_media", "%s", error->message);
        g_error_free(error);
    }
}

bool media_keep_local(task_t *task, ids_t items)
{
    if (media_settings.store == STORE_LOCAL) {
        return true;
    }

    const playable_t *playables = playback_open_public(task, items);
    choice_t choice = {.keys = {.arena = &task->arena}, .room = s3_settings.local_size};

    if (playables == nullptr) {
        return false;
    }

    buf_add_char(&choice.keys, '\n');
    for (size_t i = 0; i < items.count; i++) {
        choose_media(&choice, playables[i].media);
        choose_media(&choice, playables[i].cover);
    }
    replace_list(task, buf_str(&choice.keys));
    return true;
}

static bool drop_unlisted(task_t *task, str_t list)
{
    const size_t folder_length = strlen(disk_path(&task->arena, DISK_HOT, ""));
    const paths_t copies = disk_list(&task->arena, DISK_HOT, "*/*");
    bool ok = true;

    for (size_t i = 0; ok && i < copies.count; i++) {
        ok = is_listed(&task->arena, list, copies.at[i] + folder_length) ||
             disk_remove(task, copies.at[i]);
    }
    return ok;
}

static bool fetch(task_t *task, const char *key)
{
    const char *path = disk_path(&task->arena, DISK_HOT, key);

    if (access(path, F_OK) == 0) {
        return true;
    }

    const char *draft = disk_scratch(task, 0);

    return disk_require_room(task, media_settings.min_free) &&
           blob_store()->get(task, key, draft, blob_until_stopped) && disk_link(task, draft, path);
}

/* One object that cannot be had must not keep the others away, so a few failures are borne. */
static bool fetch_missing(task_t *task, str_t list)
{
    size_t failures = 0;

    while (list.len > 0 && failures < MOST_FAILURES) {
        const str_t key = str_cut(&list, '\n');

        failures += key.len > 0 && !fetch(task, str_copy(&task->arena, key).ptr);
    }
    return failures == 0;
}

bool hot_follow_list(task_t *task, const void *, bool *)
{
    const char *folder = disk_path(&task->arena, DISK_HOT, "");
    const int lock = open(folder, O_RDONLY | O_CLOEXEC);
    str_t list;

    if (lock < 0) {
        return disk_failed(task, "open", folder);
    }

    /* One process of the host at a time. */
    const bool ok =
        flock(lock, LOCK_EX | LOCK_NB) != 0 ||
        (read_list(task, &list) && drop_unlisted(task, list) && fetch_missing(task, list));

    close(lock);
    return ok;
}
