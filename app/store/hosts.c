#include "store/hosts.h"

#include <limits.h>
#include <stdlib.h>

#include "base/host.h"
#include "base/log_settings.h"
#include "base/text.h"
#include "config.h"

/* The roll goes by one clock, since the hosts' own are among the things that can be wrong. */
#define DATABASE_NOW "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))"

constexpr int NAME_SIZE = 255;

/* Two stacks on one machine are two hosts, however each spells its run_dir. */
static uint64_t own_id(void)
{
    char path[PATH_MAX];

    return str_hash(str_from(log_settings.host),
                    str_hash(str_from(realpath(host_settings.run_dir, path)), 0));
}

/* Containers get a new name at each start, so old rows must go. */
static bool prune(task_t *task)
{
    ids_t gone;

    return db_select_ids(task, &gone,
                         SQL("SELECT id FROM hosts WHERE expires_at < " DATABASE_NOW)) &&
           (gone.count == 0 ||
            db_exec(task, nullptr,
                    SQL("DELETE FROM hosts WHERE id IN (?) AND expires_at < " DATABASE_NOW, gone)));
}

bool hosts_sign(task_t *task, const char *roles, const uint64_t prints[COMMON_COUNT],
                usec_t lifetime)
{
    return db_exec(task, nullptr,
                   SQL("REPLACE INTO hosts (id, name, version, roles, secret, cache, media, "
                       "expires_at) VALUES (?, ?, ?, ?, ?, ?, ?, " DATABASE_NOW " + ?)",
                       own_id(), text_truncate(str_from(log_settings.host), NAME_SIZE),
                       STR(PACKAGE_VERSION), roles, prints[COMMON_SECRET], prints[COMMON_CACHE],
                       prints[COMMON_MEDIA], lifetime)) &&
           prune(task);
}

bool hosts_clear(task_t *task)
{
    return db_exec(task, nullptr, SQL("DELETE FROM hosts WHERE expires_at >= " DATABASE_NOW));
}

bool hosts_list(task_t *task, hosts_t *hosts)
{
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT id, name, version, roles, secret, cache, media FROM hosts "
                       "WHERE expires_at >= " DATABASE_NOW " ORDER BY name"))) {
        return false;
    }

    const uint64_t own = own_id();
    host_t *all = ARENA_NEW(&task->arena, host_t, rows.count);

    for (size_t i = 0; i < rows.count; i++) {
        const str_t *cells = rows_at(&rows, i);

        all[i] = (host_t){.is_this = cell_u64(cells[0]) == own,
                          .name = cells[1].ptr,
                          .version = cells[2].ptr,
                          .roles = cells[3].ptr,
                          .prints = {cell_u64(cells[4]), cell_u64(cells[5]), cell_u64(cells[6])}};
    }
    *hosts = (hosts_t){all, rows.count};
    return true;
}

const host_t *hosts_find_unlike(hosts_t hosts, common_t thing, uint64_t print)
{
    for (size_t i = 0; print != 0 && i < hosts.count; i++) {
        const host_t *host = &hosts.at[i];

        if (!host->is_this && host->prints[thing] != 0 && host->prints[thing] != print) {
            return host;
        }
    }
    return nullptr;
}

bool hosts_clock_skew(task_t *task, usec_t *skew)
{
    const usec_t asked_at = clock_now();
    uint64_t theirs = 0;

    if (!db_select_number(task, &theirs, SQL("SELECT " DATABASE_NOW))) {
        return false;
    }

    const usec_t ahead = asked_at - (usec_t)theirs;
    const usec_t behind = (usec_t)theirs - clock_now();

    *skew = MAX(MAX(ahead, behind), 0);
    return true;
}
