/* When an alert fires and when it is over. This is pure logic on plain data. */
#pragma once

#include "monitor/settings.h"

constexpr int ALERT_SUBJECT_SIZE = 160;
constexpr int MAX_ALERTS = 96;
constexpr int MAX_NOTICES = 128;

/* What an alert says about one subject. */
typedef struct {
    char name[ALERT_NAME_SIZE];
    char subject[ALERT_SUBJECT_SIZE];
    figure_t figure;
    severity_t severity;
    double value;    /* the last bad one */
    usec_t since;    /* when it fired, as a time of day; 0 before that */
    usec_t ended_at; /* likewise; 0 while it fires */
} notice_t;

/* Times are on the steady clock. */
typedef struct {
    notice_t notice; /* its name is empty if the place is free */
    bool firing;
    usec_t bad_from; /* the present run of bad values; 0 after a good one */
    usec_t bad_at;   /* the last of them */
    usec_t told_at;
    uint32_t relapses;
} alert_t;

/* All zero at first. */
typedef struct {
    alert_t alerts[MAX_ALERTS];

    /* What is to be told, in order. Number N is at N % MAX_NOTICES, until it is overwritten. */
    notice_t notices[MAX_NOTICES];
    uint64_t notice_count;
} alerts_t;

typedef struct {
    usec_t steady;
    usec_t of_day;
} moment_t;

/* Applies the rules to one set of readings. A figure that has no reading counts as good. */
void alerts_judge(alerts_t *state, const settings_instance_t *rules, readings_t readings,
                  moment_t now);

/* What was wrong, in words. */
str_t notice_message(arena_t *arena, const notice_t *notice);
