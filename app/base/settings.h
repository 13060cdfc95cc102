/*
 * Settings: INI files, read once at start into plain structs that never change afterwards.
 *
 * A module declares its section as a table, which also yields the reference page.
 */
#pragma once

#include "base/task.h"

typedef enum {
    SETTING_TEXT,     /* const char *; null when unset or empty */
    SETTING_PATH,     /* the same, made absolute against the folder of the file that sets it */
    SETTING_LIST,     /* setting_list_t, from values separated by commas */
    SETTING_FLAG,     /* bool: yes/no, true/false, on/off or 1/0 */
    SETTING_NUMBER,   /* int64_t */
    SETTING_SIZE,     /* int64_t bytes, with an optional K, M or G */
    SETTING_DURATION, /* usec_t, with ms, s, m, h or d */
    SETTING_CHOICE,   /* an enum: the place in `choices` */
} setting_type_t;

typedef struct {
    const char **at;
    size_t count;
} setting_list_t;

typedef struct {
    const char *name; /* Null ends the table */
    setting_type_t type;
    size_t offset;
    const char *fallback; /* the default, spelled as in a file */
    bool required;
    int64_t min; /* bounds of a number, size or duration; the least length of a text */
    int64_t max; /* 0 for none */
    const char *const *choices; /* ends in null */
    const char *doc;
} setting_t;

/* The start of a row whose key is spelled like its struct member. */
#define SETTING(owner, member, kind) \
    .name = #member, .type = SETTING_##kind, .offset = offsetof(owner, member)

/* One `[section.NAME]` of a repeated section. */
typedef struct settings_instance {
    struct settings_instance *next; /* in the order of first mention */
    const char *name;
    void *values;
} settings_instance_t;

typedef struct {
    const char *name;
    const char *doc;
    const setting_t *settings;

    /* A single section fills `values`. A repeated one gets `size` bytes an instance. */
    void *values;
    settings_instance_t **instances;
    size_t size;

    /* INI text that is read before any file, for instances that exist by default. Or null. */
    const char *preset;

    /* Checks what one key cannot, once all files are read. `name` is the instance's, or null. */
    bool (*check)(task_t *task, const char *name, void *values);
} settings_section_t;

/*
 * Applies the defaults of `sections` (which end in null), then reads `path`. A line
 * `include = FILE` above the first section reads that file at that point; later values win.
 */
[[nodiscard]] bool settings_load(task_t *task, const settings_section_t *const *sections,
                                 const char *path);
