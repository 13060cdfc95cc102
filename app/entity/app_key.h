/* The keys that the app's JWTs may be signed with: from the settings, and from a JWKS URL. */
#pragma once

#include "http/jwt.h"

/* Loads the configured keys, and starts the duty that keeps a JWK set fresh. */
[[nodiscard]] bool app_key_open(task_t *task);

/* Fails with PROBLEM_UNAUTHENTICATED, or PROBLEM_UNAVAILABLE while the set was never fetched. */
[[nodiscard]] bool app_key_verify(task_t *task, const jwt_t *jwt);

/* Changes whenever the set does, so that what an old key proved is not believed any more. */
uint64_t app_key_generation(void);
