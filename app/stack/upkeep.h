/* The running stack's housekeeping: the size of its children's logs, and the certificate. */
#pragma once

#include "stack/site.h"
#include "stack/supervisor.h"

constexpr usec_t UPKEEP_INTERVAL = SECOND;

/* It logs what fails, and tries that again the next time. */
void upkeep_run(const supervisor_t *supervisor, site_t *site);
