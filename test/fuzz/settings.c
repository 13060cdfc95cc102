/* A settings file, under every section that the program has. */
#include "fuzz.h"

/* Included for the arena that it would otherwise keep until the process ends. */
#include "base/settings.c" /* NOLINT(bugprone-suspicious-include) */

#include <sys/mman.h>

#include "cli/sections.h"

const str_t seeds[] = {
    SEED("[cache]\nservers = a:1, /run/m.sock,\nmemory = 64M\nttl=2 h\n; "
         "note\r\n[API]\nthreads=8\n"),
    SEED("[category.news]\ndaily_cap = 3\n[push]\nquiet_hours = 22:00-08:00\non_like = off\n"),
    SEED("[provider.a]\ntype = apns\nkey_file = k.p8\nkey_id = K\nteam_id = T\ntopic = \"a.b\"\n"
         "url = https://127.0.0.1:1\n"),
    SEED("[provider.x]\ntype = xiaomi\nsecret = s\npackage = p\n[belfry]\nmode = push\n"),
    SEED("[mysql]\nport = 65535\ntimeout = 9223372036854775807ms\n"),
    {},
};

static void ensure_in_bounds(const settings_section_t *section, const char *values)
{
    for (const setting_t *setting = section->settings; setting->name != nullptr; setting++) {
        if (setting->fallback != nullptr && setting->type >= SETTING_NUMBER &&
            setting->type <= SETTING_DURATION) {
            const int64_t amount = *(const int64_t *)(values + setting->offset);

            ENSURE(amount >= setting->min && (setting->max == 0 || amount <= setting->max));
        }
    }
}

static void check_loaded(void)
{
    for (const settings_section_t *const *each = all_sections; *each != nullptr; each++) {
        if ((*each)->instances == nullptr) {
            ensure_in_bounds(*each, (*each)->values);
            continue;
        }
        for (const settings_instance_t *one = *(*each)->instances; one != nullptr;
             one = one->next) {
            ensure_in_bounds(*each, one->values);
        }
    }
}

/* A process loads its settings once, so a key without a default is not cleared. */
static void forget(void)
{
    for (const settings_section_t *const *each = all_sections; *each != nullptr; each++) {
        for (const setting_t *setting = (*each)->settings;
             (*each)->instances == nullptr && setting->name != nullptr; setting++) {
            if (setting->type <= SETTING_LIST) {
                setting_store(&keep, setting, (*each)->values, STR(""), "");
            }
        }
    }
}

/* The file starts inside a section, where `include` is no key: no other file is ever read. */
static void check(task_t *task, str_t input)
{
    const int fd = memfd_create("settings", 0);
    const char *path = str_printf(&task->arena, "/proc/self/fd/%d", fd).ptr;
    buf_t text = {.arena = &task->arena};

    buf_printf(&text, "[belfry]\nsecret = %s\n", host_settings.secret);
    buf_add(&text, input);
    write_file(path, str_contains(input, STR("[]")) ? STR("") : buf_str(&text));

    arena_reset(&keep);
    forget();
    if (settings_load(task, all_sections, path)) {
        check_loaded();
    } else {
        ENSURE(strstr(task->problem.detail, path) != nullptr);
        ensure_refused(task);
    }
    close(fd);
}
