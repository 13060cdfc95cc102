#include "stack/mariadb.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "stack/settings.h"
#include "store/settings.h"

#define DATA_FOLDER "mysql"

/* Paths after --datadir start there. Statistics are not kept, because it has no system tables. */
static bool describe(task_t *task, const site_t *site, const char *folder, const char *mode,
                     child_t *server)
{
    arena_t *arena = &task->arena;

    *server = (child_t){
        .name = "mysql",
        .stage = STAGE_STORES,
        .socket = "run/mysql.sock",
        .argv = {
            child_find_program(task, "mariadbd", "mariadb-server-core"),
            "--no-defaults",
            mode,
            str_printf(arena, "--datadir=%s/%s", site->folder.path, folder).ptr,
            "--pid-file=server.pid",
            "--tmpdir=../tmp",
            "--skip-networking",
            "--skip-grant-tables",
            "--character-set-server=utf8mb4",
            "--max-connections=2000",
            "--max-allowed-packet=64M",
            "--log-warnings=1",
            "--use-stat-tables=never",
            "--innodb-stats-persistent=0",
            "--innodb-flush-log-at-trx-commit=1",
            str_printf(arena, "--innodb-buffer-pool-size=%" PRId64, stack_settings.mysql_memory)
                .ptr,
            str_printf(arena, "--innodb-log-file-size=%" PRId64, stack_settings.mysql_redo_log).ptr,
            geteuid() == 0 ? "--user=root" : NULL,
        }};
    return server->argv[0] != NULL;
}

bool mariadb_describe(task_t *task, const site_t *site, child_t *server)
{
    return describe(task, site, DATA_FOLDER, "--socket=../run/mysql.sock", server);
}

/*
 * InnoDB cannot recover new files from a crash until it has closed them cleanly once. So a run that
 * ends at once makes them aside, and only then do they get their name.
 */
static bool make_files(task_t *task, const site_t *site)
{
    char draft[] = DATA_FOLDER ".XXXXXX";
    child_t maker;

    if (mkdtemp(draft) == NULL) {
        return FAIL(task, PROBLEM_INTERNAL, "cannot create %s: %s", draft, strerror(errno));
    }
    if (!describe(task, site, draft, "--bootstrap", &maker) || !child_run(task, &maker)) {
        return false;
    }

    unlink(SITE_ENV);
    return rename(draft, DATA_FOLDER) == 0 ||
           FAIL(task, PROBLEM_INTERNAL, "cannot create " DATA_FOLDER ": %s", strerror(errno));
}

/* To MariaDB, a folder among its files is a database. */
bool mariadb_prepare(task_t *task, const site_t *site)
{
    return (folder_has(DATA_FOLDER) || make_files(task, site)) &&
           folder_make(task,
                       str_printf(&task->arena, DATA_FOLDER "/%s", store_settings.database).ptr);
}
