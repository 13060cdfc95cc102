#include "push/sender/policy.h"

#include "entity/user.h"
#include "push/lookup.h"
#include "push/preference.h"
#include "push/quiet.h"
#include "push/word.h"

constexpr int FEW_OWNERS = 64; /* up to here they are named one by one; above, by their range */

/* What users have asked for, as far as it concerns the batch. */
typedef struct {
    batch_t *batch;
    lookup_t preferences; /* preference_t by user */
    lookup_t shunned;     /* reason_t by shun_t */
    ids_t active_actors;  /* of automatic pushes; sorted */
    quiet_t default_quiet;
} wishes_t;

typedef struct {
    uint64_t owner;
    uint64_t actor;
} shun_t;

static void add_owners(arena_t *arena, ids_t *owners, const piece_t *piece)
{
    for (size_t i = 0; i < piece->count; i = piece_owner_end(piece, i)) {
        ids_add(arena, owners, piece->deliveries[i].owner);
    }
}

static void take_preference(void *arg, const str_t *cells, size_t)
{
    wishes_t *wishes = arg;
    arena_t *arena = wishes->preferences.arena;
    const uint64_t user = cell_u64(cells[0]);
    const preference_t preference = {str_copy(arena, cells[1]), str_copy(arena, cells[2])};

    lookup_put(&wishes->preferences, str_copy(arena, STR_OF(user)),
               arena_copy(arena, &preference, sizeof(preference)));
}

/* Few users have preferences, so their range is tried first: it is far cheaper than a long list. */
static bool load_preferences(wishes_t *wishes)
{
    batch_t *batch = wishes->batch;
    ids_t owners = {};
    uint64_t least = OWNER_END;
    uint64_t most = 0;

    for (size_t i = 0; i < batch->count; i++) {
        const piece_t *piece = &batch->pieces[i];

        if (piece->count > 0 && (piece->category->optional || piece->category->quiet_hours)) {
            add_owners(&batch->task.arena, &owners, piece);
            least = MIN(least, piece->deliveries[0].owner);
            most = MAX(most, piece->deliveries[piece->count - 1].owner);
        }
    }
    if (owners.count > FEW_OWNERS) {
        if (!db_scan(&batch->task, take_preference, wishes,
                     SQL("SELECT user_id, opt_outs, quiet_hours FROM push_preferences "
                         "WHERE user_id BETWEEN ? AND ? LIMIT ?",
                         least, most, owners.count + 1))) {
            return false;
        }
        owners.count = wishes->preferences.count > owners.count ? owners.count : 0;
    }
    return owners.count == 0 ||
           db_scan(&batch->task, take_preference, wishes,
                   SQL("SELECT user_id, opt_outs, quiet_hours FROM push_preferences "
                       "WHERE user_id IN (?)",
                       owners));
}

static void take_shun(void *arg, const str_t *cells, size_t)
{
    wishes_t *wishes = arg;
    arena_t *arena = wishes->shunned.arena;
    const shun_t shun = {cell_u64(cells[0]), cell_u64(cells[1])};
    const reason_t reason = (reason_t)cell_u64(cells[2]);

    lookup_put(&wishes->shunned, str_copy(arena, STR_OF(shun)),
               arena_copy(arena, &reason, sizeof(reason)));
}

static void add_shun_conditions(arena_t *arena, const piece_t *piece, sql_t *of_actor,
                                sql_t *by_actor)
{
    const uint64_t actor = piece->job->audience.actor;
    sql_t among = sql_new(arena);
    ids_t owners = {};

    if (piece->count > FEW_OWNERS) {
        sql_add(&among, SQL("BETWEEN ? AND ?", piece->deliveries[0].owner,
                            piece->deliveries[piece->count - 1].owner));
    } else {
        add_owners(arena, &owners, piece);
        sql_add(&among, SQL("IN (?)", owners));
    }
    sql_join(of_actor, " OR ", SQL("(target = ? AND actor ?)", actor, &among));
    sql_join(by_actor, " OR ", SQL("(actor = ? AND target ?)", actor, &among));
}

static bool load_shuns(wishes_t *wishes)
{
    batch_t *batch = wishes->batch;
    sql_t of_actor = sql_new(&batch->task.arena);
    sql_t by_actor = sql_new(&batch->task.arena);

    for (size_t i = 0; i < batch->count; i++) {
        if (batch->pieces[i].count > 0 && batch->pieces[i].job->audience.actor != 0) {
            add_shun_conditions(&batch->task.arena, &batch->pieces[i], &of_actor, &by_actor);
        }
    }
    return sql_is_empty(&of_actor) ||
           db_scan(&batch->task, take_shun, wishes,
                   SQL("SELECT actor, target, ? FROM mutes WHERE ? UNION ALL "
                       "SELECT actor, target, ? FROM blocks WHERE ? UNION ALL "
                       "SELECT target, actor, ? FROM blocks WHERE ?",
                       REASON_MUTED, &of_actor, REASON_BLOCKED, &of_actor, REASON_BLOCKED,
                       &by_actor));
}

/* An automatic push can wait for hours after its actor was last looked at. */
static bool load_actors(wishes_t *wishes)
{
    batch_t *batch = wishes->batch;
    ids_t actors = {};

    for (size_t i = 0; i < batch->count; i++) {
        if (batch->pieces[i].job->origin == ORIGIN_AUTOMATIC) {
            ids_add(&batch->task.arena, &actors, batch->pieces[i].job->audience.actor);
        }
    }
    return actors.count == 0 ||
           db_select_ids(&batch->task, &wishes->active_actors,
                         SQL("SELECT id FROM users WHERE id IN (?) AND state = ? ORDER BY id",
                             actors, USER_ACTIVE));
}

/* Why it will never go, or REASON_QUEUED. */
static reason_t refusal(const wishes_t *wishes, const piece_t *piece, const delivery_t *delivery,
                        const preference_t *preference)
{
    const shun_t shun = {delivery->owner, piece->job->audience.actor};
    const reason_t *shunned = lookup_get(&wishes->shunned, STR_OF(shun));

    if (shunned != nullptr) {
        return *shunned;
    }
    if (preference != nullptr && piece->category->optional &&
        word_set_has(preference->opt_outs, piece->job->category)) {
        return REASON_OPTED_OUT;
    }
    if (piece->job->too_soon) {
        return REASON_HOST_CAP;
    }
    if (piece->control == CONTROL_CANCELLED) {
        return REASON_CANCELLED;
    }
    if (piece->job->origin == ORIGIN_AUTOMATIC && !ids_contain(wishes->active_actors, shun.actor)) {
        return REASON_ACTOR_GONE;
    }
    if (delivery->expires_at <= wishes->batch->claimed_at) {
        return REASON_EXPIRED;
    }
    return piece->message != nullptr ? REASON_QUEUED : REASON_MESSAGE_REFUSED;
}

static void hold(delivery_t *delivery, reason_t reason, usec_t until)
{
    delivery->not_before = until;
    delivery_decide(delivery, reason);
}

static void keep_quiet(const wishes_t *wishes, delivery_t *delivery, const preference_t *preference)
{
    local_clock_t *clock = delivery->owner_clock;
    quiet_t quiet = wishes->default_quiet;

    if (preference != nullptr && preference->quiet_hours.len > 0 &&
        !quiet_parse(preference->quiet_hours, &quiet)) {
        return;
    }

    const usec_t end = quiet.from != quiet.until ? quiet_end(quiet, clock->wall_now) : 0;

    /* In an hour that the clocks repeat, the end may already have come once. */
    if (end > clock->wall_now && local_clock_instant(clock, end) > wishes->batch->claimed_at) {
        hold(delivery, REASON_QUIET_HOURS, local_clock_instant(clock, end));
    }
}

static void judge(const wishes_t *wishes, const piece_t *piece, delivery_t *delivery)
{
    const job_t *job = piece->job;
    const preference_t *preference = lookup_get(&wishes->preferences, STR_OF(delivery->owner));
    const usec_t due_at =
        job->local_time != 0 ? local_clock_instant(delivery->clock, job->local_time) : job->due_at;

    delivery->expires_at = due_at + job->ttl;

    const reason_t reason = refusal(wishes, piece, delivery, preference);

    if (reason != REASON_QUEUED) {
        delivery_decide(delivery, reason);
    } else if (job->local_time != 0 && due_at > wishes->batch->claimed_at) {
        hold(delivery, REASON_LOCAL_TIME, due_at);
    } else if (piece->category->quiet_hours) {
        keep_quiet(wishes, delivery, preference);
    }
}

/* Held devices can have waited for hours, and a user who left meanwhile must not get the push. */
static bool drop_leavers(task_t *task, const piece_t *piece)
{
    const audience_t *audience = &piece->job->audience;
    ids_t owners = {};
    ids_t staying;

    if (piece->slice.stage != STAGE_HELD || audience->source == 0) {
        return true;
    }

    add_owners(&task->arena, &owners, piece);
    if (!db_select_ids(task, &staying,
                       SQL("SELECT actor FROM ? WHERE target = ? AND actor IN (?) UNION ALL "
                           "SELECT actor FROM members WHERE target = ? AND actor IN (?)",
                           sql_raw(audience_table(audience->kind)), audience->source, owners,
                           audience->also_group, audience->also_group != 0 ? owners : (ids_t){}))) {
        return false;
    }

    ids_sort_unique(&staying);
    for (size_t i = 0; i < piece->count; i++) {
        delivery_t *delivery = &piece->deliveries[i];

        if (delivery_phase(delivery) == PHASE_OPEN && !ids_contain(staying, delivery->owner)) {
            delivery_decide(delivery, REASON_LEFT_AUDIENCE);
        }
    }
    return true;
}

bool policy_apply(batch_t *batch)
{
    arena_t *arena = &batch->task.arena;
    wishes_t wishes = {.batch = batch, .preferences.arena = arena, .shunned.arena = arena};

    if (!quiet_parse(str_from(push_settings.quiet_hours), &wishes.default_quiet)) {
        wishes.default_quiet = (quiet_t){};
    }
    if (!load_preferences(&wishes) || !load_shuns(&wishes) || !load_actors(&wishes)) {
        return false;
    }

    for (size_t i = 0; i < batch->count; i++) {
        const piece_t *piece = &batch->pieces[i];

        if (!drop_leavers(&batch->task, piece)) {
            return false;
        }
        for (size_t k = 0; k < piece->count; k++) {
            if (delivery_phase(&piece->deliveries[k]) == PHASE_OPEN) {
                judge(&wishes, piece, &piece->deliveries[k]);
            }
        }
    }
    return true;
}
