/* Alerts as each kind of receiver wants them. */
#pragma once

#include "monitor/alerts.h"

constexpr usec_t WEBHOOK_TIMEOUT = 3 * SECOND;

/* So many lines fit the shortest limit on a message, which is WeCom's 2,048 bytes. */
constexpr int WEBHOOK_MAX_NOTICES = 10;

/* Posts one message. The problem never quotes the URL, which is often a secret. */
[[nodiscard]] bool webhook_send(task_t *task, const webhook_t *webhook, const notice_t *notices,
                                size_t count);

/* The members that describe an alert, in a `json` message and in the status alike. */
void notice_emit(arena_t *arena, buf_t *out, const notice_t *notice);
