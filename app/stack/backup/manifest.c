#include "stack/backup/manifest.h"

#include <glib.h>

#include "base/encode.h"
#include "base/file.h"
#include "config.h"
#include "stack/backup/tree.h"
#include "stack/folder.h"

#define GROUP "backup"
constexpr size_t HEX_SIZE = 2 * sizeof(digest_t);

constexpr int FORMAT = 1;

static void add_line(buf_t *sums, const manifest_entry_t *entry)
{
    encode_hex(sums, STR_OF(entry->digest));
    buf_printf(sums, "  %s\n", entry->name);
}

void manifest_add(manifest_t *manifest, buf_t *sums, const manifest_entry_t *entry)
{
    add_line(sums, entry);
    manifest->files++;
}

bool manifest_write(task_t *task, const char *folder, const manifest_t *manifest, buf_t *sums)
{
    g_autoptr(GKeyFile) keys = g_key_file_new();

    g_key_file_set_uint64(keys, GROUP, "format", FORMAT);
    g_key_file_set_string(keys, GROUP, "belfry", PACKAGE_VERSION);
    g_key_file_set_string(keys, GROUP, "began", manifest->began);
    g_key_file_set_uint64(keys, GROUP, "schema", manifest->schema);
    g_key_file_set_uint64(keys, GROUP, "mariadb", manifest->mariadb);
    g_key_file_set_string(keys, GROUP, "database", manifest->database);
    g_key_file_set_string(keys, GROUP, "media_dir", manifest->media_dir);
    g_key_file_set_uint64(keys, GROUP, "files", manifest->files);

    g_autofree char *text = g_key_file_to_data(keys, nullptr, nullptr);

    add_line(sums, &(manifest_entry_t){MANIFEST_FILE, crypto_sha256(str_from(text))});
    return file_replace(task, tree_path(&task->arena, folder, MANIFEST_SUMS), buf_str(sums)) &&
           file_replace(task, tree_path(&task->arena, folder, MANIFEST_FILE), str_from(text));
}

bool manifest_damaged(task_t *task, const char *name, const char *cause)
{
    return FAIL(task, PROBLEM_CONFLICT, "the backup is damaged: %s %s", name, cause);
}

static const char *text_of(arena_t *arena, GKeyFile *keys, const char *key)
{
    g_autofree char *text = g_key_file_get_string(keys, GROUP, key, nullptr);

    return str_copy(arena, str_from(text)).ptr;
}

static bool parse_manifest(task_t *task, str_t text, manifest_t *manifest)
{
    g_autoptr(GKeyFile) keys = g_key_file_new();
    arena_t *arena = &task->arena;

    if (!g_key_file_load_from_data(keys, text.ptr, text.len, G_KEY_FILE_NONE, nullptr)) {
        return manifest_damaged(task, MANIFEST_FILE, "cannot be understood");
    }

    *manifest = (manifest_t){.began = text_of(arena, keys, "began"),
                             .schema = g_key_file_get_uint64(keys, GROUP, "schema", nullptr),
                             .mariadb = g_key_file_get_uint64(keys, GROUP, "mariadb", nullptr),
                             .database = text_of(arena, keys, "database"),
                             .media_dir = text_of(arena, keys, "media_dir"),
                             .files = g_key_file_get_uint64(keys, GROUP, "files", nullptr)};
    const char *release = text_of(arena, keys, "belfry");

    return (g_key_file_get_uint64(keys, GROUP, "format", nullptr) <= FORMAT &&
            strverscmp(release, PACKAGE_VERSION) <= 0) ||
           FAIL(task, PROBLEM_CONFLICT,
                "the backup is from a newer release of Belfry, %s: restore it with that", release);
}

/* A name that leads out of the folder is damage too. */
static bool parse_line(arena_t *arena, str_t line, manifest_entry_t *entry)
{
    if (line.len <= HEX_SIZE + 2 || str_contains(line, STR(".."))) {
        return false;
    }
    for (size_t i = 0; i < HEX_SIZE; i++) {
        const int digit = g_ascii_xdigit_value(line.ptr[i]);

        if (digit < 0) {
            return false;
        }
        entry->digest.bytes[i / 2] |= (uint8_t)(i % 2 == 0 ? digit << 4 : digit);
    }
    entry->name = str_copy(arena, (str_t){line.ptr + HEX_SIZE + 2, line.len - HEX_SIZE - 2}).ptr;
    return true;
}

static bool parse_sums(task_t *task, str_t sums, buf_t *entries)
{
    for (size_t number = 1; sums.len > 0; number++) {
        manifest_entry_t entry = {};

        if (!parse_line(&task->arena, str_cut(&sums, '\n'), &entry)) {
            return manifest_damaged(task, MANIFEST_SUMS,
                                    str_printf(&task->arena, "has a bad line %zu", number).ptr);
        }
        buf_add(entries, STR_OF(entry));
    }
    return true;
}

static bool check_whole(task_t *task, str_t text, const manifest_t *manifest,
                        const manifest_entry_t *entries, size_t count)
{
    const digest_t digest = crypto_sha256(text);

    if (count == 0 || strcmp(entries[count - 1].name, MANIFEST_FILE) != 0) {
        return manifest_damaged(task, MANIFEST_SUMS, "is cut short");
    }
    if (!str_equal(STR_OF(digest), STR_OF(entries[count - 1].digest))) {
        return manifest_damaged(task, MANIFEST_FILE, "has changed");
    }
    return manifest->files == count - 1 ||
           manifest_damaged(task, MANIFEST_SUMS, "does not list the manifest's number of files");
}

bool manifest_read(task_t *task, const char *folder, manifest_t *manifest,
                   manifest_entry_t **entries)
{
    arena_t *arena = &task->arena;
    buf_t found = {.arena = arena};
    str_t text;
    str_t sums;

    if (!file_read(task, tree_path(arena, folder, MANIFEST_FILE), MIB, &text)) {
        return FAIL(task, PROBLEM_CONFLICT, "%s is no backup, or one that was not finished: %s",
                    folder, task->problem.detail);
    }
    if (!parse_manifest(task, text, manifest)) {
        return false;
    }
    if (!folder_has(tree_path(arena, folder, MANIFEST_SUMS))) {
        return manifest_damaged(task, MANIFEST_SUMS, "is missing");
    }
    if (!file_read(task, tree_path(arena, folder, MANIFEST_SUMS), SIZE_MAX - 1, &sums) ||
        !parse_sums(task, sums, &found)) {
        return false;
    }

    *entries = (manifest_entry_t *)found.ptr;
    return check_whole(task, text, manifest, *entries, found.len / sizeof(manifest_entry_t));
}
