#include "push/reason.h"

const char *const outcome_names[] = {
    "pending", "accepted",  "disabled", "capped",          "dead_token",
    "expired", "cancelled", "failed",   "not_in_audience", nullptr,
};

const reason_info_t reason_table[REASON_COUNT] = {
#define X(name, outcome, code, explanation) {OUTCOME_##outcome, explanation},
    REASONS(X)
#undef X
};

const char *const reason_codes[REASON_COUNT + 1] = {
#define X(name, outcome, code, explanation) code,
    REASONS(X)
#undef X
};
