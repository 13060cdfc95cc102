/* Cuts CSV text into records, through libcsv. A broken record spoils only its own line. */
#pragma once

#include "base/str.h"

constexpr size_t RECORD_MAX_SIZE = MIB;

constexpr int RECORD_MAX_CELLS = 1024;

typedef struct {
    str_t cells[RECORD_MAX_CELLS]; /* without the spaces around them; each ends in NUL */
    size_t count;
    size_t filled;      /* the cells up to the last one that is not empty */
    uint64_t line;      /* where it starts, from 1 */
    const char *broken; /* why it cannot be read, or null */
} record_t;

typedef struct record_parser record_parser_t;

/* It lives as long as the arena. */
record_parser_t *record_parser_new(arena_t *arena, char separator);

/*
 * Takes the next record, which may be blank, off the front of a non-empty `*text`. That must reach
 * the end of the file, or hold more than RECORD_MAX_SIZE bytes. The cells go into `arena`.
 */
void record_take(record_parser_t *parser, arena_t *arena, str_t *text, record_t *record);

/* What is left of a cell without the spaces around it. */
str_t record_trim(str_t cell);
