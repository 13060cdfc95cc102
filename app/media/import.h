/* The `media` column of an items import. */
#pragma once

#include "entity/bulk.h"

/*
 * Like bulk_put_items(), but first makes an upload of each file that a new item names. Such an item
 * is `processing` until a transcoder has got to it.
 */
[[nodiscard]] bool media_import_items(task_t *task, const void *rows, size_t count,
                                      row_fault_t *faults);
