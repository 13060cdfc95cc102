/* Turns a record's cells, as people spell them, into a row of valid values. */
#pragma once

#include "import/header.h"

/* Fills a zeroed `row`, a struct of the kind's shape. The fault's reason is null if it is fine. */
row_fault_t row_read(arena_t *arena, const import_options_t *options, const header_t *header,
                     const record_t *record, void *row);
