/*
 * Cells that must be read exactly as they were written, and never as a formula.
 *
 * Such a cell is an apostrophe and then its text, with some bytes percent-encoded. Other files have
 * cells that start with an apostrophe too, so it counts only in a row that has 1 under
 * ESCAPE_COLUMN.
 */
#pragma once

#include "base/buf.h"
#include "import/column.h"

#define ESCAPE_COLUMN "belfry_escaped"
#define ESCAPE_MARK "'"

/* Whether an import or a spreadsheet would make something else of the text. It must end in NUL. */
bool escape_is_needed(column_kind_t kind, str_t text);

void escape_add(buf_t *out, str_t text);

/* Takes what follows the mark, and leaves the text, which ends in NUL. */
[[nodiscard]] bool escape_undo(arena_t *arena, str_t *cell);
