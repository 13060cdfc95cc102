/* What became of a push for one device, and why. The numbers are stored: add only at the end. */
#pragma once

#include "base/core.h"

/* The counted ones are columns of push_jobs, under the same names. */
typedef enum {
    OUTCOME_PENDING,
    OUTCOME_ACCEPTED,
    OUTCOME_DISABLED,
    OUTCOME_CAPPED,
    OUTCOME_DEAD_TOKEN,
    OUTCOME_EXPIRED,
    OUTCOME_CANCELLED,
    OUTCOME_FAILED,
    OUTCOMES_COUNTED,
    OUTCOME_NOT_IN_AUDIENCE = OUTCOMES_COUNTED,
} outcome_t;

/* Ends in null. */
extern const char *const outcome_names[];

/* X(name, outcome, stable code, explanation) */
#define REASONS(X)                                                                                 \
    X(QUEUED, PENDING, "queued", "It is waiting for its turn, or for the vendor's answer.")        \
    X(LOCAL_TIME, PENDING, "local_time", "It is not yet time on this device's clock.")             \
    X(QUIET_HOURS, PENDING, "quiet_hours", "It waits for the end of the user's quiet hours.")      \
    X(RATE_LIMITED, PENDING, "rate_limited", "It waits for the push's rate limit.")                \
    X(PROVIDER_BUSY, PENDING, "provider_busy", "The provider is slow, down or at its quota.")      \
    X(PROVIDER_HALTED, PENDING, "provider_halted",                                                 \
      "The provider refuses everything, and is halted.")                                           \
    X(RETRYING, PENDING, "retrying", "An attempt failed, and it will be tried again.")             \
    X(MISCONFIGURED, PENDING, "provider_misconfigured",                                            \
      "The vendor refuses the provider's settings.")                                               \
    X(ACCEPTED, ACCEPTED, "accepted", "The vendor accepted it.")                                   \
    X(SWITCH_OFF, DISABLED, "push_off", "Push is switched off on the device.")                     \
    X(OPTED_OUT, DISABLED, "opted_out", "The user opted out of this category.")                    \
    X(MUTED, DISABLED, "muted", "The user muted the one whom it is about.")                        \
    X(BLOCKED, DISABLED, "blocked",                                                                \
      "There is a block between the user and the one whom it is about.")                           \
    X(DEVICE_LEFT, DISABLED, "device_left",                                                        \
      "The device was deleted or changed hands while it waited.")                                  \
    X(DAILY_CAP, CAPPED, "daily_cap", "The user already had the day's pushes of this category.")   \
    X(HOST_CAP, CAPPED, "host_interval", "It came too soon after the same host's last alert.")     \
    X(NO_TOKEN, DEAD_TOKEN, "no_token", "The device has no token.")                                \
    X(TOKEN_MOVED, DEAD_TOKEN, "token_moved", "The token has since been bound to another device.") \
    X(TOKEN_RETIRED, DEAD_TOKEN, "token_retired", "The token was already known to be dead.")       \
    X(TOKEN_DEAD, DEAD_TOKEN, "token_dead", "The vendor answered that the token is dead.")         \
    X(EXPIRED, EXPIRED, "expired", "Its time to live ended before it could go.")                   \
    X(CANCELLED, CANCELLED, "cancelled", "The push was cancelled before it could go.")             \
    X(TOKEN_REFUSED, FAILED, "token_refused",                                                      \
      "The vendor refused the token. A wrong setting could be the cause, so it is kept.")          \
    X(MESSAGE_REFUSED, FAILED, "message_refused", "The vendor refused the message.")               \
    X(SENDER_REFUSED, FAILED, "sender_refused",                                                    \
      "The vendor does not let this provider send to this token.")                                 \
    X(UNKNOWN_PROVIDER, FAILED, "unknown_provider",                                                \
      "The settings no longer have the device's provider.")                                        \
    X(LISTED, NOT_IN_AUDIENCE, "listed", "It was listed, but had no matching device at the time.") \
    X(NOT_LISTED, NOT_IN_AUDIENCE, "not_listed", "It is not among those that the push lists.")     \
    X(NOT_FOLLOWING, NOT_IN_AUDIENCE, "not_following", "The user is not a follower.")              \
    X(NOT_MEMBER, NOT_IN_AUDIENCE, "not_member", "The user is not a member of the group.")         \
    X(NOT_SUBSCRIBED, NOT_IN_AUDIENCE, "not_subscribed",                                           \
      "The user is not subscribed to the topic.")                                                  \
    X(JOINED_LATER, NOT_IN_AUDIENCE, "joined_later",                                               \
      "The user joined the audience after the push began.")                                        \
    X(OWN_ACTION, NOT_IN_AUDIENCE, "own_action", "The push is about the user's own item.")         \
    X(FILTERED, NOT_IN_AUDIENCE, "filtered", "The device does not match the filter.")              \
    X(NO_DEVICE, NOT_IN_AUDIENCE, "no_device", "No device is bound.")                              \
    X(BOUND_LATER, NOT_IN_AUDIENCE, "bound_later", "The device was bound after the push began.")   \
    X(SIGNED_OUT, NOT_IN_AUDIENCE, "signed_out", "The user signed out on the device.")             \
    X(DEVICE_TAKEN, NOT_IN_AUDIENCE, "device_moved", "Another user signed in on the device.")      \
    X(DEVICE_DELETED, NOT_IN_AUDIENCE, "device_deleted", "The device was deleted.")                \
    X(CHANGED, NOT_IN_AUDIENCE, "changed_since",                                                   \
      "It matches the audience now, but did not at the time.")                                     \
    X(UNKNOWN_USER, NOT_IN_AUDIENCE, "unknown_user", "There is no such user.")                     \
    X(LEFT_AUDIENCE, DISABLED, "left_audience", "The user left the audience while it waited.")     \
    X(ACTOR_GONE, CANCELLED, "actor_gone", "The one whom it is about was banned or deleted.")      \
    X(CHANGING_HANDS, PENDING, "changing_hands",                                                   \
      "The device changed user during the push, and is next.")

typedef enum {
#define X(name, outcome, code, explanation) REASON_##name,
    REASONS(X)
#undef X
    REASON_COUNT
} reason_t;

typedef struct {
    outcome_t outcome;
    const char *explanation;
} reason_info_t;

extern const reason_info_t reason_table[REASON_COUNT];

/* Ends in null. */
extern const char *const reason_codes[];

static inline outcome_t reason_outcome(reason_t reason)
{
    return reason_table[reason].outcome;
}
