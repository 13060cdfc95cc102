#include "base/breaker.h"

#include "base/log.h"

void breaker_succeeded(breaker_t *breaker)
{
    if (breaker->failing_since == 0) {
        return;
    }

    breaker->failing_since = 0;
    if (atomic_exchange(&breaker->open, false)) {
        log_notice("breaker_closed", "%s is back in service", breaker->name);
    }
}

void breaker_failed(breaker_t *breaker, usec_t began, const char *cause)
{
    usec_t since = 0;

    if (atomic_compare_exchange_strong(&breaker->failing_since, &since, began)) {
        since = began;
    }
    if (clock_steady() - since >= breaker->patience && !atomic_exchange(&breaker->open, true)) {
        log_error("breaker_opened", "%s is out of service: %s", breaker->name, cause);
    }
}
