#include "api/paging.h"
#include "api/resources.h"
#include "entity/user_ref.h"
#include "push/device/unbind.h"
#include "push/provider/provider.h"
#include "push/receipt.h"

constexpr int MAX_SECRET = 64;
constexpr int MAX_RETIRED = 1000;

#define SECRET_INPUT(owner)                                                                       \
    FIELD(owner, secret, TEXT), .flags = FIELD_SECRET, .max = MAX_SECRET,                         \
        .doc =                                                                                    \
            "From the device's first bind. It proves the right to act for the device, as do its " \
            "current token, its user's credential and a server key."

typedef struct {
    device_values_t values;
    value_t device_id;
    value_t user;
    value_t secret;
} bind_input_t;

static const shape_t bind_shape = {
    .size = sizeof(bind_input_t),
    .parts = {device_value_fields,
              (const field_t[]){
                  {FIELD(bind_input_t, user, TEXT), .flags = FIELD_NULLABLE,
                   .check = user_ref_check,
                   .doc = "By default the caller. Only a server names another. Null signs out."},
                  {SECRET_INPUT(bind_input_t)},
                  {FIELD(bind_input_t, device_id, TEXT), .check = device_id_check,
                   .doc = "If given, it must be that of the path."},
                  {},
              }},
};

static const shape_t device_shape = {.name = "Device", .parts = {device_fields}};
static const shape_t device_page_shape = PAGE_SHAPE("DevicePage", device_shape);

static const shape_t bound_shape = {
    .name = "BoundDevice",
    .parts = {device_fields,
              (const field_t[]){{FIELD_NAMED("secret", TEXT),
                                 .flags = FIELD_OPTIONAL | FIELD_SECRET,
                                 .doc = "Only from the first bind. Keep it on the device."},
                                {}}},
};

static bool check_path(const call_t *call, const value_t *repeated)
{
    const char *form = device_id_check(call->args[0]);

    if (form == nullptr && repeated->given && !str_equal(repeated->text, call->args[0])) {
        form = "the same in the path and the body";
    }
    return form == nullptr ||
           FAIL_FIELD(call->task, PROBLEM_INVALID_FIELD, "device_id", "device_id must be %s", form);
}

static bool choose_user(call_t *call, const value_t *named, value_t *user)
{
    const viewer_t *viewer = &call->viewer;

    *user =
        (value_t){.given = named->given || viewer->user != 0, .id = named->null ? 0 : viewer->user};
    if (!value_is_set(named)) {
        return true;
    }

    /* A client learns nothing here about who else exists. */
    const bool server = viewer_is_server(viewer);
    const bool found = (server || viewer->user != 0) &&
                       user_ref_resolve(call->task, viewer, named->text, server, &user->id);

    if (server || call->task->problem.kind == PROBLEM_UNAVAILABLE) {
        return found;
    }
    return (found && user->id == viewer->user) ||
           FAIL_FIELD(call->task, PROBLEM_FORBIDDEN, "user", "only a server binds another user");
}

static bool bind_device(call_t *call)
{
    const bind_input_t *input = call->body;
    const device_proof_t proof = {call->viewer, input->values.token.text, input->secret.text};
    bind_t bind = {.id = call->args[0], .values = &input->values, .proof = &proof};

    if (input->values.bound_at.given && call->viewer.key == 0) {
        return FAIL_FIELD(call->task, PROBLEM_FORBIDDEN, "bound_at",
                          "only a server gives bound_at");
    }
    if (!check_path(call, &input->device_id) || !choose_user(call, &input->user, &bind.user) ||
        !device_bind(call->task, &bind)) {
        return false;
    }
    if (bind.device.id.len == 0) {
        return FAIL_FIELD(call->task, PROBLEM_CONFLICT, "token",
                          "another device bound this token after bound_at");
    }

    emit_open(call->out, nullptr, '{');
    device_emit_members(call->out, &bind.device);
    if (bind.created) {
        emit_str(call->out, "secret", device_secret(&call->task->arena, &bind.device));
    }
    emit_close(call->out, '}');
    return true;
}

typedef struct {
    value_t device_id;
    value_t token;
    value_t secret;
} proof_input_t;

static const field_t proof_inputs[] = {
    {FIELD(proof_input_t, token, TEXT), .flags = FIELD_SECRET, .max = PROVIDER_MAX_TOKEN},
    {SECRET_INPUT(proof_input_t)},
    {},
};

static const shape_t proof_shape = {.size = sizeof(proof_input_t), .parts = {proof_inputs}};

static const shape_t open_shape = {
    .size = sizeof(proof_input_t),
    .parts = {(const field_t[]){{FIELD(proof_input_t, device_id, TEXT), .flags = FIELD_REQUIRED,
                                 .check = device_id_check},
                                {}},
              proof_inputs},
};

static device_proof_t proof_of(const call_t *call)
{
    const proof_input_t *input = call->body;

    return (device_proof_t){call->viewer, input->token.text, input->secret.text};
}

static bool delete_device(call_t *call)
{
    const device_proof_t proof = proof_of(call);

    return check_path(call, &(value_t){}) && device_delete(call->task, call->args[0], &proof);
}

static bool report_open(call_t *call)
{
    const proof_input_t *input = call->body;
    const device_proof_t proof = proof_of(call);
    uint64_t job = 0;

    return call_id(call, 0, &job) && push_take_open(call->task, job, input->device_id.text, &proof);
}

static bool get_device(call_t *call)
{
    devices_t found;

    if (!device_find(call->task, call->args[0], &found)) {
        return false;
    }
    if (found.count == 0 || !viewer_owns(&call->viewer, found.at->user)) {
        return FAIL(call->task, PROBLEM_NOT_FOUND, "there is no such device");
    }
    device_emit(call->out, found.at);
    return true;
}

typedef struct {
    list_query_t page;
    value_t user;
    value_t token;
    value_t device;
} device_query_t;

static const shape_t device_query_shape = {
    .size = sizeof(device_query_t),
    .parts = {paging_inputs,
              (const field_t[]){
                  {FIELD(device_query_t, user, TEXT), .check = user_ref_check},
                  {FIELD(device_query_t, token, TEXT), .flags = FIELD_SECRET, .min = 1,
                   .max = PROVIDER_MAX_TOKEN},
                  {FIELD(device_query_t, device, TEXT), .check = device_id_check},
                  {},
              }},
};

static bool find_page(call_t *call, named_page_t *page, devices_t *found)
{
    const device_query_t *query = call->query;
    task_t *task = call->task;
    uint64_t user = 0;

    if (query->user.given + query->token.given + query->device.given != 1) {
        return FAIL(task, PROBLEM_MISSING_FIELD, "give exactly one of user, token and device");
    }
    if ((query->user.given && !user_ref_resolve_all(task, &query->user.text, 1, &user)) ||
        !named_page_open(call, user, page)) {
        return false;
    }
    if (query->user.given) {
        return device_page_by_user(task, user, page->after, page->limit + 1, found);
    }
    return query->token.given ? device_find_by_token(task, query->token.text, found)
                              : device_find(task, query->device.text, found);
}

static bool find_devices(call_t *call)
{
    named_page_t page;
    devices_t found;

    if (!find_page(call, &page, &found)) {
        return false;
    }
    for (size_t i = 0; i < MIN(found.count, page.limit); i++) {
        page.after = found.at[i].id;
        device_emit(call->out, &found.at[i]);
    }
    named_page_close(call, &page, found.count);
    return true;
}

typedef struct {
    value_t tokens;
} retire_input_t;

static const shape_t retire_shape = {
    .size = sizeof(retire_input_t),
    .parts = {(const field_t[]){
        {FIELD(retire_input_t, tokens, TEXT), .flags = FIELD_REQUIRED | FIELD_LIST | FIELD_SECRET,
         .min = 1, .max = PROVIDER_MAX_TOKEN, .max_count = MAX_RETIRED},
        {},
    }},
};

static const shape_t retired_shape = {
    .parts = {(const field_t[]){{FIELD_NAMED("retired", INT), .doc = "Those that were live."}, {}}},
};

static bool retire_tokens(call_t *call)
{
    const value_t *tokens = &((const retire_input_t *)call->body)->tokens;
    arena_t *arena = &call->task->arena;
    dead_token_t *dead = ARENA_NEW(arena, dead_token_t, 2 * tokens->count);
    size_t retired = 0;

    for (size_t i = 0; i < 2 * tokens->count; i++) {
        const str_t token = tokens->items[i / 2].text;

        dead[i] = (dead_token_t){.token = i % 2 == 0 ? token : provider_respell_token(arena, token),
                                 .dead_since = clock_now()};
    }
    if (!device_retire_tokens(call->task, dead, 2 * tokens->count, &retired)) {
        return false;
    }
    emit_open(call->out, nullptr, '{');
    emit_int(call->out, "retired", (int64_t)retired);
    emit_close(call->out, '}');
    return true;
}

#define FOR_DEVICES .scope = SCOPE_DEVICES, .flags = ROUTE_PUSH_MODE | ROUTE_BEFORE_TERMS

const route_t device_routes[] = {
    {HTTP_PUT, "/v1/devices/{device_id}", POOL_PUSH, ACCESS_ANYONE, FOR_DEVICES,
     .body = &bind_shape, .reply = &bound_shape, .handle = bind_device, .name = "bindDevice",
     .summary = "Binds a device; call it at every start of the app. Omitted fields are kept."},
    {HTTP_GET, "/v1/devices/{device_id}", POOL_PUSH, ACCESS_SIGNED_IN, FOR_DEVICES,
     .reply = &device_shape, .handle = get_device, .name = "getDevice",
     .summary = "Gets one's own device."},
    {HTTP_DELETE, "/v1/devices/{device_id}", POOL_PUSH, ACCESS_ANYONE, FOR_DEVICES,
     .body = &proof_shape, .handle = delete_device, .name = "deleteDevice",
     .summary = "Forgets a device."},
    {HTTP_GET, "/v1/devices", POOL_PUSH, ACCESS_KEY, SCOPE_DEVICES, .query = &device_query_shape,
     .reply = &device_page_shape, .handle = find_devices, .name = "findDevices",
     .summary = "Finds devices by their user, token or id."},
    {HTTP_POST, "/v1/devices/retire", POOL_PUSH, ACCESS_KEY, SCOPE_DEVICES, .body = &retire_shape,
     .max_body = MIB, .reply = &retired_shape, .handle = retire_tokens, .name = "retireTokens",
     .summary = "Marks tokens as dead until they are bound again."},
    {HTTP_POST, "/v1/pushes/{id}/opens", POOL_PUSH, ACCESS_ANYONE, FOR_DEVICES, .body = &open_shape,
     .handle = report_open, .name = "reportOpen",
     .summary = "Reports that a device opened a push, whose id is `push_id` in its data."},
    {},
};
