/*
 * Strays: devices that change owner while a job works through its ranges. A device then moves in
 * the order of the scan, and two ranges could find it, or none.
 *
 * So one range answers for it: that of its first owner in the audience since the job began. Every
 * other range passes it over. That one hands it to a held slice under its present owner, to whom
 * the policy and the cap then apply.
 */
#pragma once

#include "push/sender/scan.h"

/* A change of owner after this time makes a stray. NO_STRAYS if one scan reads everybody. */
usec_t stray_since(const piece_t *piece);

/* Turns what the scan of the piece's range found into what the range answers for. */
[[nodiscard]] bool stray_settle(const piece_t *piece, const sql_t *filter, deliveries_t *found);
