#include "stack/nginx.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/embedded.h"
#include "media/disk.h"
#include "media/settings.h"
#include "stack/plan.h"
#include "stack/settings.h"

#define TEMPLATE "nginx/private.conf"

enum {
    MAX_CONNECTIONS = 16384
};

static void add_upstreams(buf_t *out)
{
    for (const plan_role_t *role = plan_roles; role->name != NULL; role++) {
        if (!role->is_pool) {
            continue;
        }
        buf_printf(out, "    upstream belfry_%s {\n", role->name);
        for (int64_t copy = 1; copy <= *role->copies; copy++) {
            buf_printf(out, "        server unix:run/%s.sock max_fails=0;\n",
                       plan_copy_name(out->arena, role->name, copy));
        }
        buf_add_text(out, "        include upstream.conf;\n    }\n");
    }
}

static uint64_t connections_allowed(void)
{
    struct rlimit files = {0};

    getrlimit(RLIMIT_NOFILE, &files);
    return MIN(files.rlim_cur, MAX_CONNECTIONS);
}

static void add_word(buf_t *out, const site_t *site, str_t word)
{
    if (str_is(word, "USER")) {
        /* Workers would otherwise become `nobody`, who cannot enter the folder. */
        buf_add_text(out, geteuid() == 0 ? "user root;" : "");
    } else if (str_is(word, "WORKERS")) {
        const int64_t workers = stack_settings.nginx_workers;

        buf_add_i64(out, workers > 0 ? workers : sysconf(_SC_NPROCESSORS_ONLN));
    } else if (str_is(word, "CONNECTIONS")) {
        buf_add_u64(out, connections_allowed());
    } else if (str_is(word, "UPSTREAMS")) {
        add_upstreams(out);
    } else if (str_is(word, "RATE")) {
        buf_add_i64(out, stack_settings.address_rate);
    } else if (str_is(word, "BURST")) {
        buf_add_i64(out, stack_settings.address_burst);
    } else if (str_is(word, "MAX_UPLOAD")) {
        buf_add_i64(out, media_settings.max_size);
    } else {
        ENSURE(str_is(word, "PORT"));
        buf_add_u64(out, site->port);
    }
}

static str_t fill_template(arena_t *arena, const site_t *site)
{
    buf_t out = {.arena = arena};

    for (str_t rest = embedded_contents(TEMPLATE); rest.len > 0;) {
        buf_add(&out, str_cut(&rest, '@'));
        if (rest.len > 0) {
            add_word(&out, site, str_cut(&rest, '@'));
        }
    }
    return buf_str(&out);
}

static bool replace_link(task_t *task, const char *path, const char *target)
{
    unlink(path);
    return symlink(target, path) == 0 ||
           FAIL(task, PROBLEM_INTERNAL, "cannot create %s: %s", path, strerror(errno));
}

/* Through links, because nginx has no way to quote every name that a folder can have. */
static bool link_media(task_t *task)
{
    return disk_open(task) && replace_link(task, "run/media", media_settings.dir) &&
           replace_link(task, "run/incoming", disk_path(&task->arena, DISK_INCOMING, ""));
}

bool nginx_write_config(task_t *task, const site_t *site)
{
    bool ok = link_media(task) &&
              folder_write(task, SITE_NGINX_CONFIG, fill_template(&task->arena, site));

    for (const embedded_file_t *file = embedded_files; ok && file->path != NULL; file++) {
        str_t name = str_from(file->path);

        if (!str_is(name, TEMPLATE) && str_take_prefix(&name, "nginx/")) {
            ok = folder_write(task, str_printf(&task->arena, "conf/%s", name.ptr).ptr,
                              file->contents);
        }
    }
    return ok;
}
