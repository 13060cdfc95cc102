/* The private nginx's configuration, made from the files of nginx/ that the binary carries. */
#pragma once

#include "stack/site.h"

[[nodiscard]] bool nginx_write_config(task_t *task, const site_t *site);
