#include "base/breaker.h"

#include <stdio.h>

#include "base/log.h"
#include "base/metrics.h"

/* Longer than the time between two failed probes, and long enough for alerts to see a blip. */
constexpr usec_t SHOWN_OPEN_FOR = 2500 * MILLISECOND;

typedef struct {
    char text[160];
} name_t;

static name_t full_name(const breaker_t *breaker)
{
    name_t name;

    snprintf(name.text, sizeof(name.text), "%s%s%s", breaker->name,
             breaker->node != nullptr ? " " : "", breaker->node != nullptr ? breaker->node : "");
    return name;
}

void breaker_succeeded(breaker_t *breaker)
{
    metric_declare(METRIC_BREAKER_OPEN, LABELS(breaker->name, breaker->node));
    if (breaker->failing_since == 0) {
        return;
    }

    breaker->failing_since = 0;
    if (atomic_exchange(&breaker->open, false)) {
        log_notice("breaker_closed", "%s is back in service", full_name(breaker).text);
    }
}

void breaker_failed(breaker_t *breaker, usec_t began, const char *cause)
{
    const labels_t labels = LABELS(breaker->name, breaker->node);
    usec_t since = 0;

    if (atomic_compare_exchange_strong(&breaker->failing_since, &since, began)) {
        since = began;
    }
    if (clock_steady() - since >= breaker->patience && !atomic_exchange(&breaker->open, true)) {
        metric_add(METRIC_BREAKER_TRIPS, labels, 1);
        log_error("breaker_opened", "%s is out of service: %s", full_name(breaker).text, cause);
    }
    if (breaker_is_open(breaker)) {
        metric_raise(METRIC_BREAKER_OPEN, labels, SHOWN_OPEN_FOR);
    }
}
