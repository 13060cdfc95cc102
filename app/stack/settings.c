#include "stack/settings.h"

stack_settings_t stack_settings;

static const setting_t settings[] = {
    {SETTING(stack_settings_t, copies, NUMBER), .fallback = "2", .min = 1, .max = 16,
     .doc = "Processes of each of the list, entity and push pools."},
    {SETTING(stack_settings_t, admins, NUMBER), .fallback = "1", .min = 1, .max = 16,
     .doc = "Processes of the admin pool."},
    {SETTING(stack_settings_t, senders, NUMBER), .fallback = "1", .max = 16,
     .doc = "Sender processes."},
    {SETTING(stack_settings_t, workers, NUMBER), .fallback = "1", .max = 16,
     .doc = "Worker processes."},
    {SETTING(stack_settings_t, transcoders, NUMBER), .fallback = "1", .max = 16,
     .doc = "Transcoder processes."},
    {SETTING(stack_settings_t, sink, CHOICE), .fallback = "auto",
     .choices = (const char *const[]){"auto", "yes", "no", nullptr},
     .doc = "Runs `belfry sink` and points providers at it. `auto` does so when none is "
            "configured and the stack is not public. With `yes`, your own provider sections adjust "
            "the sink's."},
    {SETTING(stack_settings_t, mysql, FLAG), .fallback = "yes",
     .doc = "Runs a private MariaDB. With `no`, [mysql] names your own server."},
    {SETTING(stack_settings_t, mysql_memory, SIZE), .fallback = "1G", .min = 16 << 20,
     .doc = "Its buffer pool."},
    {SETTING(stack_settings_t, mysql_redo_log, SIZE), .fallback = "256M", .min = 8 << 20,
     .doc = "Its redo log. A larger one speeds up large imports."},
    {SETTING(stack_settings_t, memcached_nodes, NUMBER), .fallback = "1", .max = 16,
     .doc = "Private Memcached processes. With 0, [cache] names your own."},
    {SETTING(stack_settings_t, memcached_memory, SIZE), .fallback = "256M", .min = 8 << 20,
     .doc = "The memory of each."},
    {SETTING(stack_settings_t, nginx_workers, NUMBER), .fallback = "0", .max = 256,
     .doc = "nginx's worker processes; 0 for one a core."},
    {SETTING(stack_settings_t, address_rate, NUMBER), .fallback = "2000", .min = 1, .max = 1000000,
     .doc = "Requests a second from one address, which a whole carrier may share. Server keys "
            "have no limit."},
    {SETTING(stack_settings_t, address_burst, NUMBER), .fallback = "10000", .min = 1,
     .max = 1000000, .doc = "Requests by which an address may run ahead of that rate."},
    {SETTING(stack_settings_t, output_size, SIZE), .fallback = "16M", .min = 4 << 10,
     .max = 256 << 20,
     .doc = "The size at which `nginx.log` and each `NAME.out` start again. One older file of each "
            "is kept."},
    {},
};

const settings_section_t stack_section = {
    .name = "stack",
    .doc = "The private stack that `belfry up` runs. Other commands pass over this section.",
    .values = &stack_settings,
    .settings = settings,
};
