/* The automatic pushes that one batch of events gives rise to. */
#pragma once

#include "push/submit.h"

/* The numbers go into stored causes. */
typedef enum {
    NOTICE_ITEM,
    NOTICE_LIVE,
    NOTICE_COMMENT,
    NOTICE_FOLLOW,
    NOTICE_LIKE,
} notice_kind_t;

typedef struct {
    notice_kind_t kind;
    uint64_t actor;
    uint64_t subject; /* the item, the comment or the user followed */
    uint64_t item;    /* or 0 */
    str_t text;       /* the item's title, or the comment */
    audience_t audience;
} notice_t;

/* Stands for what a notice is about, to send it only once and to take it back. */
uint64_t notice_cause(notice_kind_t kind, uint64_t actor, uint64_t subject);

/* In the open transaction. It passes over those whose actor is banned or gone. */
[[nodiscard]] bool notice_submit(task_t *task, const notice_t *notices, size_t count);

/* Cancels what is unsent of the pushes that had these causes. */
[[nodiscard]] bool notice_withdraw(task_t *task, ids_t causes);
