/* A server that could be the primary: what it says of itself, and its copy of the seat. */
#pragma once

#include "store/driver.h"

constexpr int CANDIDATE_NAME_SIZE = 512;

/* The row of `primary_seat`. All zero before the first claim, and before the migrations. */
typedef struct {
    uint64_t term;
    uint64_t beat;
    char holder[CANDIDATE_NAME_SIZE];
} primary_seat_t;

typedef struct {
    const address_t *address;
    driver_t *driver; /* Null when not connected */

    /* As of the last candidate_examine(). */
    bool answered;
    const char *unfit;              /* why it cannot take writes, or null */
    char name[CANDIDATE_NAME_SIZE]; /* the same by whichever address it is reached */
    bool has_seat;
    primary_seat_t seat;
    usec_t asked_at;    /* on the steady clock, like the rest */
    usec_t moved_after; /* the seat's beat was written no earlier than this; 0 if unknown */
    usec_t still_since; /* and no later than this */
} candidate_t;

/* These two are false if the server does not answer. The first learns nothing else. */
[[nodiscard]] bool candidate_ping(task_t *task, candidate_t *candidate);
[[nodiscard]] bool candidate_examine(task_t *task, candidate_t *candidate);

bool candidate_holds_seat(const candidate_t *candidate);

/* Moves the beat on, unless the term has ended. */
[[nodiscard]] bool candidate_beat(task_t *task, candidate_t *candidate);

/* Begins a new term with this server, unless the seat has changed since it was examined. */
[[nodiscard]] bool candidate_claim(task_t *task, candidate_t *candidate);

void candidate_close(candidate_t *candidate);
