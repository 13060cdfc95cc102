#include "base/settings.h"

#include <ini.h>
#include <libgen.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/setting_value.h"

constexpr int MAX_INCLUDE_DEPTH = 8;
constexpr int MAX_LINE = 16 * 1024;
constexpr int MAX_FILE_SIZE = 1024 * 1024;

/* Settings live as long as the process. */
static arena_t keep;

typedef struct {
    task_t *task;
    const settings_section_t *const *sections;
    const char *path;
    const char *folder;
    str_t unread;
    const char *flaw; /* of the line at which reading stopped */
    int line;
    int depth;
} source_t;

static bool read_file(const source_t *parent, const char *path);

static void apply_defaults(const settings_section_t *section, void *values, const char *folder)
{
    for (const setting_t *setting = section->settings; setting->name != nullptr; setting++) {
        if (setting->fallback != nullptr) {
            const char *form =
                setting_store(&keep, setting, values, str_from(setting->fallback), folder);

            ENSURE(form == nullptr);
        }
    }
}

static void *instance_values(const settings_section_t *section, str_t name, const char *folder)
{
    settings_instance_t **link = section->instances;

    while (*link != nullptr && !str_is(name, (*link)->name)) {
        link = &(*link)->next;
    }
    if (*link == nullptr) {
        *link = ARENA_NEW(&keep, settings_instance_t, 1);
        (*link)->name = str_copy(&keep, name).ptr;
        (*link)->values = arena_zeroed(&keep, 1, section->size);
        apply_defaults(section, (*link)->values, folder);
    }
    return (*link)->values;
}

/* Finds the section that `[heading]` names, and the struct that its keys go to. */
static const settings_section_t *find_section(const source_t *source, str_t heading, void **values)
{
    const str_t name = str_cut(&heading, '.');

    for (const settings_section_t *const *each = source->sections; *each != nullptr; each++) {
        const settings_section_t *section = *each;
        const bool repeated = section->instances != nullptr;

        if (str_is_any_case(name, section->name) && repeated == (heading.len > 0)) {
            *values =
                repeated ? instance_values(section, heading, source->folder) : section->values;
            return section;
        }
    }
    return nullptr;
}

/* A value is never quoted in a message, because it may be a secret. */
static bool apply_line(const source_t *source, const char *heading, const char *key, str_t text)
{
    void *values = nullptr;
    const settings_section_t *section = find_section(source, str_from(heading), &values);

    if (section == nullptr) {
        return FAIL(source->task, PROBLEM_UNKNOWN_FIELD, "%s:%d: %s is in an unknown section [%s]",
                    source->path, source->line, key, heading);
    }

    for (const setting_t *setting = section->settings; setting->name != nullptr; setting++) {
        if (str_is_any_case(str_from(key), setting->name)) {
            const char *form = setting_store(&keep, setting, values, text, source->folder);

            return form == nullptr ||
                   FAIL(source->task, PROBLEM_INVALID_FIELD, "%s:%d: %s in [%s] must be %s",
                        source->path, source->line, key, heading, form);
        }
    }
    return FAIL(source->task, PROBLEM_UNKNOWN_FIELD, "%s:%d: unknown key %s in [%s]", source->path,
                source->line, key, heading);
}

static const char *unquoted(arena_t *arena, const char *text)
{
    const size_t len = strlen(text);

    return len >= 2 && text[0] == '"' && text[len - 1] == '"'
               ? str_copy(arena, (str_t){text + 1, len - 2}).ptr
               : text;
}

static int on_line(void *data, const char *heading, const char *key, const char *value)
{
    const source_t *source = data;
    const char *text = unquoted(&source->task->arena, value);

    if (heading[0] != '\0' || !str_is_any_case(str_from(key), "include")) {
        return apply_line(source, heading, key, str_from(text));
    }
    if (source->depth == MAX_INCLUDE_DEPTH) {
        return FAIL(source->task, PROBLEM_INVALID_FIELD, "%s:%d: include is nested too deeply",
                    source->path, source->line);
    }
    return read_file(source,
                     text[0] == '/' ? text : str_printf(&keep, "%s/%s", source->folder, text).ptr);
}

/* Debian's inih does not pass line numbers to its handler, so they are counted here. */
static char *next_line(char *line, int size, void *data)
{
    source_t *source = data;

    if (source->unread.len == 0) {
        return nullptr;
    }

    const str_t text = str_cut_line(&source->unread);

    source->line++;
    if (text.len >= (size_t)size || str_contains(text, STR("\0"))) {
        source->flaw = text.len >= (size_t)size ? "too long" : "not UTF-8";
        return nullptr;
    }
    line[text.len] = '\0';
    return memcpy(line, text.ptr, text.len);
}

static const char *folder_of(const char *path)
{
    char *copy = arena_copy(&keep, path, strlen(path) + 1);
    char *absolute = realpath(dirname(copy), nullptr);
    const char *folder = str_copy(&keep, str_from(absolute != nullptr ? absolute : ".")).ptr;

    free(absolute);
    return folder;
}

static bool read_file(const source_t *parent, const char *path)
{
    source_t source = {.task = parent->task,
                       .sections = parent->sections,
                       .path = path,
                       .folder = folder_of(path),
                       .depth = parent->depth + 1};

    if (!file_read(source.task, path, MAX_FILE_SIZE, &source.unread)) {
        return false;
    }

    const int bad_line = ini_parse_stream(next_line, &source, on_line, &source);

    if (source.flaw != nullptr) {
        return FAIL(source.task, PROBLEM_MALFORMED, "%s:%d: the line is %s", path, source.line,
                    source.flaw);
    }
    if (bad_line != 0 && source.task->problem.kind == PROBLEM_NONE) {
        return FAIL(source.task, PROBLEM_MALFORMED, "%s:%d: expected [section] or key = value",
                    path, bad_line);
    }
    return bad_line == 0;
}

static bool check_values(const source_t *source, const settings_section_t *section,
                         const char *name, void *values)
{
    task_t *task = source->task;
    const char *heading = name != nullptr
                              ? str_printf(&task->arena, "%s.%s", section->name, name).ptr
                              : section->name;

    /* Only texts, paths and lists can be required, and each of them starts with a pointer. */
    for (const setting_t *setting = section->settings; setting->name != nullptr; setting++) {
        if (setting->required && *(void **)((char *)values + setting->offset) == nullptr) {
            return FAIL(task, PROBLEM_MISSING_FIELD, "%s: [%s] needs %s", source->path, heading,
                        setting->name);
        }
    }
    return section->check == nullptr || section->check(task, name, values) ||
           FAIL(task, task->problem.kind, "%s: [%s]: %s", source->path, heading,
                task->problem.detail);
}

static bool check_section(const source_t *source, const settings_section_t *section)
{
    if (section->instances == nullptr) {
        return check_values(source, section, nullptr, section->values);
    }
    for (const settings_instance_t *each = *section->instances; each != nullptr;
         each = each->next) {
        if (!check_values(source, section, each->name, each->values)) {
            return false;
        }
    }
    return true;
}

static void reset_section(source_t *source, const settings_section_t *section)
{
    if (section->instances != nullptr) {
        *section->instances = nullptr;
    } else {
        apply_defaults(section, section->values, source->folder);
    }

    const int bad_line =
        section->preset != nullptr ? ini_parse_string(section->preset, on_line, source) : 0;

    ENSURE(bad_line == 0);
}

bool settings_load(task_t *task, const settings_section_t *const *sections, const char *path)
{
    source_t top = {.task = task, .sections = sections, .path = path, .folder = folder_of(path)};

    /* An indented line is a key of its own, and a `;` inside a password is part of it. */
    ini_allow_multiline = false;
    ini_allow_inline_comments = false;
    ini_stop_on_first_error = true;
    ini_max_line = MAX_LINE;

    for (size_t i = 0; sections[i] != nullptr; i++) {
        reset_section(&top, sections[i]);
    }

    bool ok = read_file(&top, path);

    for (size_t i = 0; ok && sections[i] != nullptr; i++) {
        ok = check_section(&top, sections[i]);
    }
    return ok;
}
