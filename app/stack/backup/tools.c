#include "stack/backup/tools.h"

#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "stack/child.h"
#include "store/db.h"
#include "store/settings.h"

constexpr size_t LAST_WORDS_SIZE = KIB;

static void die_with_parent(void *)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static void show_last_words(str_t words)
{
    while (words.len > LAST_WORDS_SIZE) {
        str_cut(&words, '\n');
    }
    fprintf(stderr, "%.*s", STR_ARG(words));
}

/* `argv[0]` is null if the program was not found. What it says shows only if it fails. */
static bool run(task_t *task, const char **argv, str_t *output)
{
    g_autofree char *out = nullptr;
    g_autofree char *errors = nullptr;
    g_autoptr(GError) error = nullptr;
    int status = 0;

    if (argv[0] == nullptr) {
        return false;
    }
    if (!g_spawn_sync(nullptr, (char **)argv, nullptr, G_SPAWN_DEFAULT, die_with_parent, nullptr,
                      &out, &errors, &status, &error) ||
        !g_spawn_check_wait_status(status, &error)) {
        show_last_words(str_from(errors));
        return FAIL(task, PROBLEM_UNAVAILABLE, "%s failed: %s", argv[0], error->message);
    }
    *output = str_copy(&task->arena, str_from(out));
    return true;
}

bool tools_series(task_t *task, uint64_t *series)
{
    const char *argv[] = {child_find_program(task, "mariadbd", "mariadb-server-core"),
                          "--no-defaults", "--version", nullptr};
    str_t output;

    if (!run(task, argv, &output)) {
        return false;
    }

    str_t version = str_from(strstr(output.ptr, " Ver "));

    str_take_prefix(&version, " Ver ");
    *series = 100 * cell_u64(str_cut(&version, '.'));
    *series += cell_u64(str_cut(&version, '.'));
    return *series != 0 || FAIL(task, PROBLEM_UNAVAILABLE, "%s names no version", argv[0]);
}

static const char *find_backup_program(task_t *task)
{
    return child_find_program(task, "mariadb-backup", "mariadb-backup");
}

/*
 * The private server has no accounts to check. Its redo log is a ring, so that is read often enough
 * that a large import cannot lap the reader.
 */
bool tools_copy_database(task_t *task, const char *to)
{
    const char *argv[] = {find_backup_program(task),
                          "--no-defaults",
                          "--backup",
                          "--skip-check-privileges",
                          "--log-copy-interval=50",
                          str_printf(&task->arena, "--socket=%s", store_settings.socket).ptr,
                          str_printf(&task->arena, "--target-dir=%s", to).ptr,
                          nullptr};

    return run(task, argv, &(str_t){});
}

bool tools_prepare_copy(task_t *task, const char *folder)
{
    const char *argv[] = {find_backup_program(task), "--no-defaults", "--prepare",
                          str_printf(&task->arena, "--target-dir=%s", folder).ptr, nullptr};

    return run(task, argv, &(str_t){});
}
