#include "push/report.h"

#include <inttypes.h>

#include "base/emit.h"
#include "base/log.h"
#include "http/signature.h"
#include "push/settings.h"
#include "store/id.h"

constexpr usec_t GIVE_UP_AFTER = DAY;

bool report_is_wanted(void)
{
    return push_settings.webhook_url != nullptr;
}

bool report_add(task_t *task, str_t events)
{
    uint64_t id = 0;

    if (events.len == 0 || !report_is_wanted()) {
        return true;
    }
    if (!id_next(task, &id)) {
        return false;
    }
    db_queue(task, SQL("INSERT INTO push_reports (id, created_at, events) VALUES (?, ?, ?)", id,
                       clock_now(), events));
    chore_add(task, &report_chore, id, clock_now());
    return true;
}

static bool post(task_t *task, uint64_t id, usec_t created_at, str_t events)
{
    buf_t body = {.arena = &task->arena};
    client_reply_t reply;

    emit_open(&body, nullptr, '{');
    emit_time(&body, "time", created_at);
    emit_open(&body, "events", '[');
    buf_add(&body, events);
    emit_close(&body, ']');
    emit_close(&body, '}');

    client_request_t request = {.url = push_settings.webhook_url,
                                .body = buf_str(&body),
                                .ca_file = push_settings.webhook_ca_file};

    webhook_sign(&task->arena, &request, push_settings.webhook_secret,
                 str_printf(&task->arena, "%" PRIu64, id));
    return client_call(task, &request, &reply) &&
           (reply.status / 100 == 2 ||
            FAIL(task, PROBLEM_UNAVAILABLE, "the push webhook answered %u", reply.status));
}

static bool deliver(task_t *task, uint64_t id, uint32_t, bool *)
{
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT created_at, events FROM push_reports WHERE id = ?", id))) {
        return false;
    }
    if (rows.count > 0 && report_is_wanted()) {
        const usec_t created_at = cell_i64(rows.cells[0]);

        if (clock_now() - created_at > GIVE_UP_AFTER) {
            log_error("push_report_dropped", "the push webhook did not take a report for a day");
        } else if (!post(task, id, created_at, rows.cells[1])) {
            return false;
        }
    }
    return db_exec(task, nullptr, SQL("DELETE FROM push_reports WHERE id = ?", id));
}

const chore_kind_t report_chore = {.name = "push_report", .lease = 30 * SECOND, .step = deliver};
