/*
 * How much of their daily caps owners have used, locked for one transaction.
 *
 * A row holds a byte for each of 256 consecutive owners, so a broadcast locks and writes one row
 * for hundreds of users, and the cap is still exact.
 */
#pragma once

#include "push/lookup.h"
#include "store/txn.h"

typedef struct {
    task_t *task;
    lookup_t pages;
    buf_t list;
    struct purse_page *latest;
} purse_t;

purse_t purse_open(task_t *task);

/* Where the owner's count will be. It may be read and changed once purse_lock() has run. */
uint8_t *purse_count(purse_t *purse, str_t category, uint32_t day, uint64_t owner);

[[nodiscard]] bool purse_lock(purse_t *purse);

void purse_save(purse_t *purse);

/* Deletes a bounded number of pages whose day is over on every clock. */
[[nodiscard]] bool purse_prune(task_t *task, bool *more);
