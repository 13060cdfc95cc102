/* Server keys. Only a hash of each is stored, so a key is shown once. */
#pragma once

#include "base/task.h"
#include "entity/viewer.h"

MUST_CHECK bool server_key_create(task_t *task, str_t name, uint32_t scopes, str_t *token);
