#include "import/tally.h"

#include <inttypes.h>
#include <stdio.h>

static str_t heading_of(const shape_t *shape, const origin_t *origin, const char *name)
{
    const field_t *field = nullptr;

    for (size_t i = 0; name != nullptr && (field = shape_field(shape, i)) != nullptr; i++) {
        if (strcmp(name, field->name) == 0) {
            return origin->headings[i];
        }
    }
    return str_from(name);
}

void import_tally_row(import_tally_t *tally, const origin_t *origin, uint64_t line,
                      row_fault_t fault)
{
    if (fault.reason == nullptr) {
        tally->loaded++;
        return;
    }

    const str_t heading = heading_of(tally->shape, origin, fault.column);

    tally->bad++;
    progress_clear(&tally->progress);
    fprintf(stderr, "%s: line %" PRIu64 "%s%.*s: %s\n", origin->path, line,
            heading.len > 0 ? ", column " : "", STR_ARG(heading), fault.reason);
}
