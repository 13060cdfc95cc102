/* Finds a file's separator and header, and which cell holds which field. */
#pragma once

#include "import/column.h"
#include "import/options.h"
#include "import/record.h"

typedef struct {
    const field_t *field;
    column_kind_t kind;
    size_t cell;   /* HEADER_NO_CELL if the file has no such column */
    str_t heading; /* as the file spells it, or else the field's name */
} header_column_t;

constexpr size_t HEADER_NO_CELL = SIZE_MAX;

typedef struct {
    const char *folder; /* the file's */
    char separator;
    record_t row;
    header_column_t columns[IMPORT_MAX_FIELDS]; /* one for each field of the shape */
    size_t count;
    size_t escape_cell; /* see escape.h; HEADER_NO_CELL if the file has none */
} header_t;

/* Looks at the first rows of `text`, passing over any title. */
[[nodiscard]] bool header_find(task_t *task, const import_options_t *options, str_t text,
                               header_t *header);

bool header_uses_cell(const header_t *header, size_t cell);

/* Whether this record is the header once more, as where files were joined. */
bool header_is_repeated(const header_t *header, const record_t *record);
