#include "push/provider/callback.h"

#include "push/provider/vendor.h"

bool callback_refuse(task_t *task)
{
    return FAIL(task, PROBLEM_UNAUTHENTICATED,
                "the callback's provider, secret or signature is wrong");
}

bool callback_read(task_t *task, const provider_t *provider, callback_t *callback)
{
    if (provider == nullptr || vendor_of(provider)->read_callback == nullptr) {
        return callback_refuse(task);
    }
    return vendor_of(provider)->read_callback(task, provider, callback);
}

bool callback_add(task_t *task, callback_t *callback, callback_receipt_t receipt,
                  str_t milliseconds)
{
    const usec_t now = clock_now();
    uint64_t time = 0;

    if (receipt.token.len == 0 || receipt.token.len > PROVIDER_MAX_TOKEN) {
        return true;
    }
    if (callback->count == CALLBACK_MAX_RECEIPTS) {
        return FAIL(task, PROBLEM_BODY_TOO_LARGE, "a callback may name at most %d tokens",
                    CALLBACK_MAX_RECEIPTS);
    }
    if (callback->count == callback->capacity) {
        const callback_receipt_t *old = callback->receipts;

        callback->capacity = MAX(64, callback->capacity * 2);
        callback->receipts = ARENA_NEW(&task->arena, callback_receipt_t, callback->capacity);
        if (old != nullptr) {
            memcpy(callback->receipts, old, callback->count * sizeof(*old));
        }
    }

    /* A time in the future would kill the token again after its next bind. */
    const bool dated = str_to_u64(milliseconds, &time) && time <= (uint64_t)(now / MILLISECOND);

    receipt.time = dated && time > 0 ? (usec_t)time * MILLISECOND : now;
    callback->receipts[callback->count++] = receipt;
    return true;
}
