/* Sums up access lines: daily active users, client versions and the slowest routes. */
#pragma once

#include <stdio.h>

#include "base/str.h"

typedef enum {
    REPORT_USERS,
    REPORT_CLIENTS,
    REPORT_ROUTES,
    REPORT_KINDS,
} report_kind_t;

/* Ends in null. */
extern const char *const log_report_names[];

typedef struct log_report log_report_t;

/* It lives in the arena. */
log_report_t *log_report_new(arena_t *arena, report_kind_t kind);

void log_report_add(log_report_t *report, str_t line);
void log_report_print(log_report_t *report, FILE *to);
