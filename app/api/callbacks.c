/* The routes that vendors call with deliveries and dead tokens. */
#include "api/resources.h"
#include "push/provider/callback.h"
#include "push/provider/provider.h"
#include "push/receipt.h"
#include "store/txn.h"

static const shape_t reply_shape = {
    .name = "CallbackReply",
    .parts = {(const field_t[]){
        {FIELD_NAMED("code", TEXT), .doc = "`0`, as Huawei's second version expects."},
        {FIELD_NAMED("message", TEXT), .doc = "`success`."},
        {FIELD_NAMED("errno", INT), .doc = "0, as its first version expects."},
        {FIELD_NAMED("errmsg", TEXT), .doc = "`success`."},
        {},
    }},
};

static bool write_nothing(task_t *, void *)
{
    return true;
}

/* The same callback may come again, but its nonce cannot vouch for another body. */
static bool use_nonce(task_t *task, const callback_t *callback)
{
    const once_t once = {.key = crypto_sign(STR("callback nonce"), callback->nonce),
                         .request = crypto_sha256(callback->body)};
    ids_t made = {};

    task->once = &once;

    const bool used = txn_once(task, write_nothing, nullptr, &made);

    task->once = nullptr;
    return used || (task_excuse(task, PROBLEM_KEY_REUSED) && callback_refuse(task));
}

static bool receive(call_t *call)
{
    task_t *task = call->task;
    const provider_t *provider = provider_find(call->args[0]);
    callback_t callback = {.secret = call->args[1],
                           .signature = call->request->params[PARAM_HUAWEI_CALLBACK],
                           .body = call->request->body};

    if (!callback_read(task, provider, &callback) ||
        (callback.nonce.len > 0 && !use_nonce(task, &callback)) ||
        !push_take_receipts(task, provider, &callback)) {
        return false;
    }
    buf_add(call->out, STR("{\"code\":\"0\",\"message\":\"success\",\"errno\":0,"
                           "\"errmsg\":\"success\"}"));
    return true;
}

#define CALLBACK(route_path)                                                                   \
    HTTP_POST, route_path, POOL_PUSH, ACCESS_OPEN, .flags = ROUTE_PUSH_MODE | ROUTE_OWN_QUERY, \
        .max_body = 2 * MIB, .reply = &reply_shape, .handle = receive

const route_t callback_routes[] = {
    {CALLBACK("/v1/callbacks/{provider}"), .name = "receiveSignedCallback",
     .summary = "Takes the signed receipts of Getui or Huawei, in that vendor's format."},
    {CALLBACK("/v1/callbacks/{provider}/{secret}"), .name = "receiveSecretCallback",
     .summary = "Takes Xiaomi's receipts, in its format, under the provider's `callback_secret`."},
    {},
};
