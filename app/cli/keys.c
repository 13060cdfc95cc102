#include <inttypes.h>
#include <stdio.h>

#include "cli/commands.h"
#include "entity/server_key.h"

typedef struct {
    uint32_t scopes;
} options_t;

static bool on_option(task_t *task, void *options, int, const char *argument)
{
    str_t rest = str_from(argument);

    do {
        const str_t name = str_trim(str_cut(&rest, ','));
        const int index = str_index(name, scope_names);

        if (index < 0 && !str_is(name, "all")) {
            return FAIL(task, PROBLEM_MALFORMED, "there is no scope '%.*s'", STR_ARG(name));
        }
        ((options_t *)options)->scopes |= index < 0 ? SCOPE_ALL : 1U << index;
    } while (rest.len > 0);
    return true;
}

static bool create(task_t *task, const char *name, uint32_t scopes)
{
    str_t token;

    if (scopes == 0) {
        return FAIL(task, PROBLEM_MALFORMED, "say what the key may do, with --scopes");
    }
    if (!server_key_create(task, str_from(name), scopes, &token)) {
        return false;
    }
    fprintf(stderr, "Store this key now. It cannot be shown again.\n");
    printf("%s\n", token.ptr);
    return true;
}

static void print_key(arena_t *arena, const server_key_info_t *key)
{
    buf_t created = {.arena = arena};
    buf_t scopes = {.arena = arena};

    clock_format(&created, key->created_at);
    for (size_t bit = 0; scope_names[bit] != nullptr; bit++) {
        if (key->scopes & 1U << bit) {
            buf_printf(&scopes, "%s%s", scopes.len > 0 ? "," : "", scope_names[bit]);
        }
    }
    printf("%-17" PRIu64 " %-8s %s  %-41s %.*s\n", key->id,
           key->revoked_at != 0 ? "revoked" : "active", buf_text(&created), buf_text(&scopes),
           STR_ARG(key->name));
}

static bool list(task_t *task)
{
    server_key_info_t *keys = nullptr;
    size_t count = 0;

    if (!server_key_list(task, &keys, &count)) {
        return false;
    }
    printf("%-17s %-8s %-24s  %-41s %s\n", "ID", "STATE", "CREATED", "SCOPES", "NAME");
    for (size_t i = 0; i < count; i++) {
        print_key(&task->arena, &keys[i]);
    }
    return true;
}

static bool run(const invocation_t *invocation)
{
    const str_t action = str_from(invocation->arg_count > 0 ? invocation->args[0] : nullptr);
    const size_t count = invocation->arg_count;
    task_t *task = invocation->task;
    uint64_t id = 0;

    if (str_is(action, "create") && count == 2) {
        return command_open(invocation) &&
               create(task, invocation->args[1], ((const options_t *)invocation->options)->scopes);
    }
    if (str_is(action, "list") && count == 1) {
        return command_open(invocation) && list(task);
    }
    if (str_is(action, "revoke") && count == 2 && str_to_u64(str_from(invocation->args[1]), &id)) {
        return command_open(invocation) && server_key_revoke(task, id);
    }
    return FAIL(task, PROBLEM_MALFORMED, "say create NAME, list or revoke ID");
}

const command_t keys_command = {
    .name = "keys",
    .summary = "Makes, lists and revokes server keys.",
    .usage = "create NAME --scopes LIST | list | revoke ID\n"
             "  --scopes  all, or some of read,write,devices,push,moderate,metrics",
    .options = (const struct option[]){{"scopes", required_argument, nullptr, 's'}, {}},
    .options_size = sizeof(options_t),
    .on_option = on_option,
    .takes_args = true,
    .run = run,
};
