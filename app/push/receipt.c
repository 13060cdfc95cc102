#include "push/receipt.h"

#include "push/device/unbind.h"
#include "push/ledger/mark.h"
#include "push/lookup.h"
#include "push/provider/provider.h"

constexpr int RECEIPTS_AT_ONCE = 1000;

static bool retire_dead(task_t *task, const provider_t *provider,
                        const callback_receipt_t *receipts, size_t count)
{
    dead_token_t *dead = ARENA_NEW(&task->arena, dead_token_t, count);
    size_t dead_count = 0;

    for (const callback_receipt_t *each = receipts; each < receipts + count; each++) {
        if (each->dead) {
            dead[dead_count++] = (dead_token_t){each->token, str_from(provider->name), each->time,
                                                STR("reported by the vendor's callback")};
        }
    }
    return device_retire_tokens(task, dead, dead_count, nullptr);
}

static bool mark_job(task_t *task, const job_t *job, const callback_receipt_t *receipts,
                     size_t count, const lookup_t *by_token)
{
    roster_entry_t *entries = ARENA_NEW(&task->arena, roster_entry_t, count);
    size_t found = 0;

    for (const callback_receipt_t *each = receipts; each < receipts + count; each++) {
        if (each->dead || each->job != job->id) {
            continue;
        }

        const device_t *device = lookup_get(by_token, each->token);

        if (job->audience.kind == AUDIENCE_TOKENS) {
            entries[found++] = roster_token_entry(each->token);
        } else if (device != nullptr) {
            entries[found++] =
                (roster_entry_t){.owner = device->owner, .tag = (uint32_t)roster_hash(device->id)};
        }
    }
    return mark_add(task, job->id, MARK_DELIVERED, entries, found);
}

static bool mark_delivered(task_t *task, const callback_receipt_t *receipts, size_t count)
{
    lookup_t by_token = {.arena = &task->arena};
    sql_t keys = sql_new(&task->arena);
    ids_t ids = {};
    devices_t devices = {};
    jobs_t jobs = {};

    for (const callback_receipt_t *each = receipts; each < receipts + count; each++) {
        if (!each->dead && each->job != 0) {
            const str_t key = device_token_key(&task->arena, each->token);

            sql_join(&keys, ",", SQL("?", key));
            ids_add(&task->arena, &ids, each->job);
        }
    }

    bool ok = ids.count == 0 || (job_load_all(task, ids, &jobs) &&
                                 device_select(task, &devices, SQL("token_key IN (?)", &keys)));

    for (size_t i = 0; i < devices.count; i++) {
        lookup_put(&by_token, devices.at[i].token, &devices.at[i]);
    }
    for (size_t i = 0; ok && i < jobs.count; i++) {
        ok = mark_job(task, &jobs.at[i], receipts, count, &by_token);
    }
    return ok;
}

bool push_take_receipts(task_t *task, const provider_t *provider, callback_t *callback)
{
    callback_receipt_t *receipts = callback->receipts;
    size_t count = 0;
    bool ok = true;

    for (size_t i = 0; i < callback->count; i++) {
        receipts[count] = receipts[i];
        count +=
            provider_normalize_token(&task->arena, provider, &receipts[count].token) == nullptr;
    }
    for (size_t start = 0; ok && start < count; start += RECEIPTS_AT_ONCE) {
        const size_t some = MIN(count - start, RECEIPTS_AT_ONCE);

        ok = retire_dead(task, provider, receipts + start, some) &&
             mark_delivered(task, receipts + start, some);
    }
    return ok;
}

bool push_take_open(task_t *task, uint64_t job_id, str_t device_id, const device_proof_t *proof)
{
    findings_t findings = {};
    devices_t known;
    job_t job;

    if (!device_find(task, device_id, &known)) {
        return false;
    }
    if (known.count > 0 && device_accepts_proof(&task->arena, known.at, proof) &&
        !(job_load(task, job_id, &job) && trace_device(task, &job, device_id, &findings)) &&
        !task_excuse(task, PROBLEM_NOT_FOUND)) {
        return false;
    }

    /* An open can come before the vendor's acceptance is recorded. */
    for (size_t i = 0; i < findings.count; i++) {
        const reason_t reason = findings.at[i].note.reason;

        if (reason == REASON_ACCEPTED || (reason == REASON_QUEUED && job.due_at <= clock_now())) {
            return mark_add(task, job_id, MARK_OPENED, &findings.at[i].entry, 1);
        }
    }
    return FAIL(task, PROBLEM_NOT_FOUND, "no such push went to a device of the caller's");
}
