#include "stack/config.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

#include "admin/settings.h"
#include "base/file.h"
#include "entity/server_key.h"
#include "stack/plan.h"
#include "stack/settings.h"

#define GENERATED_FILE "conf/generated.conf"
#define SINK_PROVIDERS SITE_SINK "/providers.conf"
#define HEADING "; `belfry up` writes this file at each start. Put your own settings in --config.\n"

/*
 * In a shell that has read `env`, BELFRY_CONFIG names a generated file. That one is passed over: it
 * would include itself, or point this stack at the database of another.
 */
bool config_adopt(task_t *task, const char *path, site_t *site)
{
    if (path == nullptr || str_contains(folder_read(&task->arena, path, 16 * KIB), STR(HEADING))) {
        return true;
    }
    site->user_config = realpath(path, arena_alloc(&task->arena, PATH_MAX));
    return site->user_config != nullptr ||
           FAIL(task, PROBLEM_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
}

static bool write_secrets(task_t *task)
{
    arena_t *arena = &task->arena;

    return folder_has(SITE_SECRETS) ||
           file_replace(task, SITE_SECRETS,
                        str_printf(arena, "[belfry]\nsecret = %s\n\n[admin]\nfirst_password = %s\n",
                                   crypto_token(arena, "").ptr, crypto_token(arena, "").ptr));
}

static bool write_generated(task_t *task, const site_t *site)
{
    const char *sockets = site->folder.sockets;
    buf_t out = {.arena = &task->arena};

    buf_add_text(&out, HEADING "[belfry]\nrun_dir = ../run\n\n[log]\ndir = ../log\n");
    buf_add_text(&out, "\n[media]\ndir = ../media\n");
    buf_printf(&out, "\n[monitor]\nnginx = 127.0.0.1:%u\n", site->port);
    if (stack_settings.mysql) {
        buf_printf(&out, "\n[mysql]\nsocket = %s/mysql.sock\n", sockets);
    }
    for (int64_t copy = 1; copy <= stack_settings.memcached_nodes; copy++) {
        buf_printf(&out, "%s%s/%s.sock", copy == 1 ? "\n[cache]\nservers = " : ", ", sockets,
                   plan_copy_name(&task->arena, "memcached", copy));
    }
    buf_add_char(&out, '\n');
    return folder_write(task, GENERATED_FILE, buf_str(&out));
}

static bool write_layers(task_t *task, const site_t *site)
{
    buf_t out = {.arena = &task->arena};

    buf_add_text(&out, HEADING "include = " SITE_SECRETS "\ninclude = " GENERATED_FILE "\n");
    if (site->sink_port != 0) {
        buf_add_text(&out, "include = " SINK_PROVIDERS "\n");
    }
    if (site->user_config != nullptr) {
        buf_printf(&out, "include = %s\n", site->user_config);
    }
    return folder_write(task, SITE_CONFIG, buf_str(&out));
}

bool config_refresh(task_t *task, const site_t *site, const settings_section_t *const *sections)
{
    return write_secrets(task) && write_generated(task, site) && write_layers(task, site) &&
           settings_load(task, sections, SITE_CONFIG);
}

static str_t env_value(arena_t *arena, const char *prefix)
{
    for (str_t rest = folder_read(arena, SITE_ENV, 64 * KIB); rest.len > 0;) {
        str_t line = str_cut(&rest, '\n');

        if (str_take_prefix(&line, prefix)) {
            return str_copy(arena, line);
        }
    }
    return STR("");
}

void config_add_shell_word(buf_t *out, str_t word)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/._-";

    if (strspn(word.ptr, plain) == word.len) {
        buf_add(out, word);
        return;
    }
    buf_add_char(out, '\'');
    for (size_t i = 0; i < word.len; i++) {
        buf_add(out, word.ptr[i] == '\'' ? STR("'\\''") : (str_t){word.ptr + i, 1});
    }
    buf_add_char(out, '\'');
}

bool config_write_env(task_t *task, site_t *site)
{
    arena_t *arena = &task->arena;
    buf_t out = {.arena = arena};

    site->server_key = env_value(arena, "BELFRY_SERVER_KEY=");
    if (site->server_key.len == 0 &&
        !server_key_create(task, STR("belfry up"), SCOPE_ALL, &site->server_key)) {
        return false;
    }

    buf_printf(&out, "BELFRY_URL=%s\nBELFRY_SERVER_KEY=%.*s\nBELFRY_ADMIN_PASSWORD=", site->url,
               STR_ARG(site->server_key));
    config_add_shell_word(&out, str_copy(arena, str_from(admin_settings.first_password)));
    buf_add_text(&out, "\nBELFRY_CONFIG=");
    config_add_shell_word(&out, str_printf(arena, "%s/" SITE_CONFIG, site->folder.path));
    buf_add_char(&out, '\n');
    return file_replace(task, SITE_ENV, buf_str(&out));
}
