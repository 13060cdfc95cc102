/* The [stack] section. */
#pragma once

#include "base/settings.h"

typedef enum {
    SINK_AUTO,
    SINK_YES,
    SINK_NO,
} sink_choice_t;

typedef struct {
    int64_t copies;
    int64_t admins;
    int64_t senders;
    int64_t workers;
    int64_t transcoders;
    sink_choice_t sink;
    bool mysql;
    int64_t mysql_memory;
    int64_t mysql_redo_log;
    int64_t memcached_nodes;
    int64_t memcached_memory;
    int64_t nginx_workers;
    int64_t address_rate;
    int64_t address_burst;
    int64_t output_size;
} stack_settings_t;

extern stack_settings_t stack_settings;
extern const settings_section_t stack_section;
