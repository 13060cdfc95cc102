#include "stack/mariadb.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "stack/settings.h"
#include "store/settings.h"

#define PACKAGE "mariadb-server-core"

static const char *size_option(arena_t *arena, const char *name, int64_t bytes)
{
    return str_printf(arena, "--%s=%" PRId64, name, bytes).ptr;
}

/* Paths after --datadir start there. Statistics that are not kept follow a large import at once. */
bool mariadb_describe(task_t *task, const site_t *site, child_t *server)
{
    arena_t *arena = &task->arena;

    *server =
        (child_t){.name = "mysql",
                  .stage = STAGE_STORES,
                  .socket = "run/mysql.sock",
                  .argv = {
                      child_find_program(task, "mariadbd", PACKAGE),
                      "--no-defaults",
                      str_printf(arena, "--datadir=%s/" SITE_DATABASE, site->folder.path).ptr,
                      "--socket=../run/mysql.sock",
                      "--pid-file=server.pid",
                      "--tmpdir=../tmp",
                      "--skip-networking",
                      "--skip-grant-tables",
                      "--character-set-server=utf8mb4",
                      "--max-connections=2000",
                      "--max-allowed-packet=64M",
                      "--log-warnings=1",
                      "--innodb-stats-persistent=0",
                      "--innodb-flush-log-at-trx-commit=1",
                      size_option(arena, "innodb-buffer-pool-size", stack_settings.mysql_memory),
                      size_option(arena, "innodb-log-file-size", stack_settings.mysql_redo_log),
                      geteuid() == 0 ? "--user=root" : nullptr,
                  }};
    return server->argv[0] != nullptr;
}

/*
 * They are made aside and then given their name, so that a crash leaves no half of them. Any server
 * that starts sweeps its tmpdir, so a shared one will not do. --force only skips a look-up of the
 * host's name, which can fail or stall and is of no use here.
 */
static bool make_files(task_t *task)
{
    char draft[] = "./" SITE_DATABASE ".XXXXXX";

    if (mkdtemp(draft) == nullptr) {
        return FAIL(task, PROBLEM_INTERNAL, "cannot create %s: %s", draft, strerror(errno));
    }

    child_t installer = {
        .name = "mysql",
        .argv = {child_find_program(task, "mariadb-install-db", PACKAGE), "--no-defaults",
                 str_printf(&task->arena, "--datadir=%s", draft).ptr, "--skip-test-db",
                 "--skip-name-resolve", "--force", "--tmpdir=../tmp",
                 size_option(&task->arena, "innodb-log-file-size", stack_settings.mysql_redo_log)}};

    if (installer.argv[0] == nullptr || !child_run(task, &installer)) {
        return false;
    }
    unlink(SITE_ENV);
    return rename(draft, SITE_DATABASE) == 0 ||
           FAIL(task, PROBLEM_INTERNAL, "cannot create " SITE_DATABASE ": %s", strerror(errno));
}

/* To MariaDB, a folder among its files is a database. */
bool mariadb_prepare(task_t *task)
{
    return (folder_has(SITE_DATABASE) || make_files(task)) &&
           folder_make(task,
                       str_printf(&task->arena, SITE_DATABASE "/%s", store_settings.database).ptr);
}
