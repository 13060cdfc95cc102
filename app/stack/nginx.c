#include "stack/nginx.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/embedded.h"
#include "media/disk.h"
#include "media/settings.h"
#include "stack/plan.h"
#include "stack/public_settings.h"
#include "stack/settings.h"

constexpr int MAX_CONNECTIONS = 16384;

static void add_upstreams(buf_t *out)
{
    for (const plan_role_t *role = plan_roles; role->name != nullptr; role++) {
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
    struct rlimit files = {};

    getrlimit(RLIMIT_NOFILE, &files);
    return MIN(files.rlim_cur, MAX_CONNECTIONS);
}

static void add_lines(buf_t *out, const char *before, setting_list_t values, const char *after)
{
    for (size_t i = 0; i < values.count; i++) {
        buf_printf(out, "%s%s%s;\n", before, values.at[i], after);
    }
}

static void add_public_word(buf_t *out, str_t word)
{
    const public_settings_t *settings = &public_settings;

    if (str_is(word, "PUBLIC")) {
        buf_add_text(out, settings->url != nullptr ? "include public.conf;" : "");
    } else if (str_is(word, "REDIRECT")) {
        buf_add_text(out, settings->listen_http.count > 0 ? "include redirect.conf;" : "");
    } else if (str_is(word, "HTTPS_LISTENERS")) {
        add_lines(out, "listen ", settings->listen, " ssl http2 backlog=4096");
    } else if (str_is(word, "HTTP_LISTENERS")) {
        add_lines(out, "    listen ", settings->listen_http, "");
    } else if (str_is(word, "OPERATORS")) {
        add_lines(out, "        ", settings->operators, " 1");
    } else if (str_is(word, "PROXIES")) {
        add_lines(out, "set_real_ip_from ", settings->proxies, "");
    } else {
        ENSURE(str_is(word, "URL"));
        buf_add_text(out, settings->url);
    }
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
    } else if (str_is(word, "PORT")) {
        buf_add_u64(out, site->port);
    } else {
        add_public_word(out, word);
    }
}

static str_t fill_template(arena_t *arena, const site_t *site, str_t template)
{
    buf_t out = {.arena = arena};

    for (str_t rest = template; rest.len > 0;) {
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

static bool link_challenges(task_t *task)
{
    unlink("run/acme");
    return public_settings.acme_dir == nullptr ||
           replace_link(task, "run/acme", public_settings.acme_dir);
}

/* The files in nginx/stack/ are templates, and those above it are taken as they are. */
bool nginx_write_config(task_t *task, const site_t *site)
{
    arena_t *arena = &task->arena;
    bool ok = link_media(task) && link_challenges(task);

    for (const embedded_file_t *file = embedded_files; ok && file->path != nullptr; file++) {
        str_t name = str_from(file->path);

        if (str_take_prefix(&name, "nginx/")) {
            const str_t contents = str_take_prefix(&name, "stack/")
                                       ? fill_template(arena, site, file->contents)
                                       : file->contents;

            ok = folder_write(task, str_printf(arena, "conf/%s", name.ptr).ptr, contents);
        }
    }
    return ok;
}
