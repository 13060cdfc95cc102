#include "store/candidate.h"

#include <stdio.h>

#include "store/db.h"
#include "store/settings.h"

constexpr usec_t ANSWER_TIMEOUT = 1 * SECOND;

void candidate_close(candidate_t *candidate)
{
    driver_drop(&candidate->driver);
}

static driver_status_t ask(task_t *task, candidate_t *candidate, driver_answer_t *answer,
                           query_t query)
{
    sql_t sql = sql_new(&task->arena);

    sql_add(&sql, query);
    const driver_status_t status = driver_run(task, candidate->driver, buf_str(&sql.text), answer);

    if (status == DRIVER_LOST) {
        candidate_close(candidate);
    }
    return status;
}

static bool reach(task_t *task, candidate_t *candidate)
{
    return driver_keep(task, &candidate->driver, candidate->address, &store_settings.login,
                       ANSWER_TIMEOUT);
}

bool candidate_ping(task_t *task, candidate_t *candidate)
{
    return reach(task, candidate) &&
           ask(task, candidate, &(driver_answer_t){}, SQL("DO 1")) == DRIVER_OK;
}

static void take_identity(void *arg, const str_t *cells, size_t)
{
    candidate_t *candidate = arg;

    /* TiDB's servers keep no data, so all of them are one writer. */
    snprintf(candidate->name, sizeof(candidate->name), "%.*s",
             STR_ARG(str_contains(cells[0], STR("TiDB")) ? STR("TiDB") : cells[1]));
    candidate->unfit =
        str_is(cells[2], "0") || str_is(cells[2], "OFF") ? nullptr : "it is read-only";
}

/* Only a member of a cluster reports a local state. */
typedef struct {
    bool in_cluster;
    bool in_primary_component;
    bool synced;
    char uuid[40];
} galera_t;

static void take_galera_status(void *arg, const str_t *cells, size_t)
{
    galera_t *galera = arg;

    if (str_is(cells[0], "wsrep_cluster_status")) {
        galera->in_primary_component = str_is_any_case(cells[1], "Primary");
    } else if (str_is(cells[0], "wsrep_local_state_comment")) {
        galera->in_cluster = true;
        galera->synced = str_is_any_case(cells[1], "Synced");
    } else if (str_is(cells[0], "wsrep_gcomm_uuid")) {
        snprintf(galera->uuid, sizeof(galera->uuid), " %.*s", STR_ARG(cells[1]));
    }
}

static bool read_fitness(task_t *task, candidate_t *candidate)
{
    galera_t galera = {};

    if (ask(task, candidate, &(driver_answer_t){.on_row = take_identity, .arg = candidate},
            SQL("SELECT VERSION(), CONCAT(@@hostname, ':', @@port, ' ', @@server_id, ' ', "
                "@@datadir), @@read_only")) != DRIVER_OK ||
        ask(task, candidate, &(driver_answer_t){.on_row = take_galera_status, .arg = &galera},
            SQL("SHOW GLOBAL STATUS LIKE 'wsrep%'")) != DRIVER_OK) {
        return false;
    }

    /* Nodes that were cloned from one image can be alike in everything else. */
    const size_t used = strlen(candidate->name);

    snprintf(candidate->name + used, sizeof(candidate->name) - used, "%s", galera.uuid);
    if (galera.in_cluster && !galera.in_primary_component) {
        candidate->unfit = "it is outside Galera's primary component";
    } else if (galera.in_cluster && !galera.synced) {
        candidate->unfit = "it is not synced with its Galera cluster";
    }
    return true;
}

static void take_seat(void *arg, const str_t *cells, size_t)
{
    candidate_t *candidate = arg;

    candidate->has_seat = true;
    candidate->seat = (primary_seat_t){.term = cell_u64(cells[0]), .beat = cell_u64(cells[1])};
    snprintf(candidate->seat.holder, sizeof(candidate->seat.holder), "%.*s", STR_ARG(cells[2]));
}

static bool read_seat(task_t *task, candidate_t *candidate)
{
    const primary_seat_t before = candidate->seat;
    const usec_t asked_before = candidate->asked_at;
    const usec_t now = clock_steady();

    candidate->has_seat = false;
    const driver_status_t status =
        ask(task, candidate, &(driver_answer_t){.on_row = take_seat, .arg = candidate},
            SQL("SELECT term, beat, holder FROM primary_seat WHERE id = 1"));

    if (status != DRIVER_OK && status != DRIVER_NO_TABLE) {
        return false;
    }
    task->problem.kind = PROBLEM_NONE;
    if (!candidate->has_seat) {
        candidate->seat = (primary_seat_t){};
    }

    candidate->asked_at = now;
    if (asked_before == 0 || candidate->seat.term != before.term) {
        candidate->moved_after = 0;
        candidate->still_since = clock_steady();
    } else if (candidate->seat.beat != before.beat) {
        candidate->moved_after = asked_before;
        candidate->still_since = clock_steady();
    }
    return true;
}

bool candidate_examine(task_t *task, candidate_t *candidate)
{
    candidate->answered =
        reach(task, candidate) && read_fitness(task, candidate) && read_seat(task, candidate);
    return candidate->answered;
}

bool candidate_holds_seat(const candidate_t *candidate)
{
    return strcmp(candidate->seat.holder, candidate->name) == 0;
}

static bool write_seat(task_t *task, candidate_t *candidate, query_t update)
{
    const usec_t began = clock_steady();
    driver_answer_t answer = {};

    if (ask(task, candidate, &answer, update) != DRIVER_OK) {
        return false;
    }
    if (answer.changed == 0) {
        return FAIL(task, PROBLEM_UNAVAILABLE, "the primary is changing");
    }
    candidate->seat.beat++;
    candidate->moved_after = began;
    candidate->still_since = clock_steady();
    return true;
}

bool candidate_beat(task_t *task, candidate_t *candidate)
{
    return write_seat(task, candidate,
                      SQL("UPDATE primary_seat SET beat = beat + 1 WHERE id = 1 AND term = ?",
                          candidate->seat.term));
}

bool candidate_claim(task_t *task, candidate_t *candidate)
{
    primary_seat_t *seat = &candidate->seat;

    if (!write_seat(task, candidate,
                    SQL("UPDATE primary_seat SET term = term + 1, beat = beat + 1, holder = ? "
                        "WHERE id = 1 AND term = ? AND beat = ?",
                        str_from(candidate->name), seat->term, seat->beat))) {
        return false;
    }
    seat->term++;
    memcpy(seat->holder, candidate->name, sizeof(seat->holder));
    return true;
}
