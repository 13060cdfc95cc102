/* Prints the reference pages from the tables that define what they describe. */
#include <stdio.h>

#include "api/openapi.h"
#include "api/resources.h"
#include "cli/commands.h"
#include "cli/manual.h"
#include "cli/sections.h"
#include "entity/server_key.h"

static void print_setting(const setting_t *setting)
{
    printf("| `%s` | ", setting->name);
    if (setting->fallback != nullptr) {
        printf("`%s`", setting->fallback);
    }
    printf("%s | %s", setting->required ? "required" : "", setting->doc);
    for (size_t i = 0; setting->choices != nullptr && setting->choices[i] != nullptr; i++) {
        printf("%s`%s`%s", i == 0 ? " One of " : "", setting->choices[i],
               setting->choices[i + 1] != nullptr ? ", " : ".");
    }
    printf(" |\n");
}

static void print_settings(task_t *)
{
    printf("# Settings\n\n"
           "Made by `belfry reference settings`.\n\n"
           "%s\n",
           sections_syntax);

    for (const settings_section_t *const *each = all_sections; *each != nullptr; each++) {
        printf("\n## [%s%s]\n\n%s\n\n| Key | Default | Meaning |\n|---|---|---|\n", (*each)->name,
               (*each)->instances != nullptr ? ".NAME" : "", (*each)->doc);
        for (const setting_t *setting = (*each)->settings; setting->name != nullptr; setting++) {
            print_setting(setting);
        }
        if ((*each)->preset != nullptr) {
            printf("\nThese exist by default:\n\n```ini\n%s```\n", (*each)->preset);
        }
    }
}

static void print_route(const route_t *route)
{
    static const char *const callers[] = {
        [ACCESS_KEY] = "key",   [ACCESS_SIGNED_IN] = "user or key",
        [ACCESS_USER] = "user", [ACCESS_ANYONE] = "anyone",
        [ACCESS_OPEN] = "open",
    };

    printf("| `%s %s` | %s | %s | %s |\n", http_method_names[route->method], route->path,
           callers[route->access],
           route->access != ACCESS_OPEN ? scope_names[__builtin_ctz(route_scope(route))] : "",
           route->summary);
}

static void print_routes(task_t *)
{
    const resource_t *last = nullptr;

    printf("# Routes and errors\n\n"
           "Made by `belfry reference routes`. Every field is described in `/v1/openapi.json`, and "
           "the\n"
           "conventions are in [the API guide](api.md).\n\n"
           "A route for a *user* also takes a server key with `Belfry-User`. *Scope* is what a key "
           "needs. An\n"
           "*open* route needs no credential.\n");

    for (route_walk_t walk = {}; route_walk(&walk); last = walk.resource) {
        if (walk.resource != last) {
            printf("\n## %s\n\n| Route | Caller | Scope | Does |\n|---|---|---|---|\n",
                   walk.resource->name);
        }
        print_route(walk.route);
    }

    printf("\n## Errors\n\n| Status | Code | Meaning |\n|---|---|---|\n");
    for (const problem_info_t *info = problem_table + 1; info < problem_table + PROBLEM_COUNT;
         info++) {
        printf("| %u | `%s` | %s |\n", info->status, info->code, info->title);
    }
}

static void print_openapi(task_t *task)
{
    buf_t document = {.arena = &task->arena};

    openapi_emit(&document);
    puts(buf_text(&document));
}

static bool run(const invocation_t *invocation)
{
    static const char *const names[] = {"settings", "routes",        "openapi",
                                        "belfry.1", "belfry.conf.5", nullptr};
    static void (*const printers[])(task_t *) = {print_settings, print_routes, print_openapi,
                                                 manual_print_commands, manual_print_settings};
    const int page =
        invocation->arg_count == 1 ? str_index(str_from(invocation->args[0]), names) : -1;

    if (page < 0) {
        return FAIL(invocation->task, PROBLEM_MALFORMED, "name one page");
    }
    printers[page](invocation->task);
    return true;
}

const command_t reference_command = {
    .name = "reference",
    .summary = "Prints a reference page.",
    .usage = "settings|routes|openapi|belfry.1|belfry.conf.5",
    .takes_args = true,
    .run = run,
};
