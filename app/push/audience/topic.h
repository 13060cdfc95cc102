/* Topics: named audiences that users join and leave. A topic exists while it has subscribers. */
#pragma once

#include "store/txn.h"

constexpr int TOPIC_MAX_A_USER = 2000;

/* Stands for the topic in tables. No user's or group's id can equal it. */
uint64_t topic_key(str_t topic);

/* Both can be repeated. */
[[nodiscard]] bool topic_subscribe(task_t *task, uint64_t user, str_t topic);
[[nodiscard]] bool topic_unsubscribe(task_t *task, uint64_t user, str_t topic);

/* The user's topics after `after`, in order. Each row has the topic and the time of joining. */
[[nodiscard]] bool topic_list(task_t *task, uint64_t user, str_t after, size_t limit, rows_t *rows);

[[nodiscard]] bool topic_forget_user(task_t *task, uint64_t user);
