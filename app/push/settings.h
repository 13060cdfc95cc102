/* The [push] and [category.NAME] sections. The tables in settings.c say what each member means. */
#pragma once

#include "base/settings.h"

typedef struct {
    usec_t keep;
    const char *quiet_hours;
    const char *webhook_url;
    const char *webhook_secret;
    const char *webhook_ca_file;

    bool on_item;
    bool on_live;
    bool on_comment;
    bool on_follow;
    bool on_like;
    const char *live_text;
    const char *comment_text;
    const char *follow_text;
    const char *like_text;

    int64_t urgent_share;
    int64_t slice_size;
    int64_t feeders;
    usec_t lease;
    usec_t retry_delay;
    usec_t halt_time;
    usec_t drain_time;
} push_settings_t;

constexpr int CATEGORY_MAX_NAME = 32;

typedef struct {
    const char *name;
    int64_t daily_cap; /* 0 for none */
    usec_t host_interval;
    bool quiet_hours;
    bool optional;
} category_t;

extern push_settings_t push_settings;
extern const settings_section_t push_section;
extern const settings_section_t category_section;

/* Null if no section has this name. */
const category_t *category_find(str_t name);

/* In the order of the settings. Null past the last. */
const category_t *category_at(size_t index);

/* For field_t's `check`. */
const char *category_check(str_t name);
