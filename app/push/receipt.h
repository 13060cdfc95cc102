/* What vendors' callbacks and clients report after a push has gone. All of it can be repeated. */
#pragma once

#include "push/device/bind.h"
#include "push/provider/callback.h"

/* Retires dead tokens and records deliveries. It rewrites the callback's receipts. */
[[nodiscard]] bool push_take_receipts(task_t *task, const provider_t *provider,
                                      callback_t *callback);

/* PROBLEM_NOT_FOUND unless the proof fits the device and the push went to it. */
[[nodiscard]] bool push_take_open(task_t *task, uint64_t job, str_t device_id,
                                  const device_proof_t *proof);
