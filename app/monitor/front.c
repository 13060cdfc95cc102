#include "monitor/front.h"

#include "base/metrics.h"
#include "http/socket_address.h"

/* nginx starts after the pools and stops before them, which is no fault. */
constexpr usec_t PATIENCE = 4 * SECOND;
constexpr usec_t PATIENCE_AT_FIRST = 30 * SECOND;

constexpr usec_t SHOWN_DOWN_FOR = 2500 * MILLISECOND;

void front_probe(const char *address, _Atomic usec_t *due_by)
{
    if (socket_address_accepts(address)) {
        *due_by = clock_steady() + PATIENCE;
        metric_declare(METRIC_BREAKER_OPEN, LABELS("nginx"));
    } else if (*due_by == 0) {
        *due_by = clock_steady() + PATIENCE_AT_FIRST;
    } else if (clock_steady() > *due_by) {
        metric_raise(METRIC_BREAKER_OPEN, LABELS("nginx"), SHOWN_DOWN_FOR);
    }
}
