#include "stack/demo.h"

#include <stdio.h>

#include "base/encode.h"
#include "http/client.h"
#include "http/json.h"
#include "stack/config.h"

#define HOST "demo-host"
constexpr usec_t PUSH_DEADLINE = 10 * SECOND;

constexpr int LISTENERS = 12;

typedef struct {
    task_t *task;
    arena_t *arena;
    const site_t *site;
    json_object *reply; /* to the last call; null if it had no body */
} demo_t;

static bool fetch(demo_t *demo, const client_request_t *request)
{
    client_reply_t reply;

    demo->reply = nullptr;
    if (!client_call(demo->task, request, &reply)) {
        return false;
    }
    if (reply.status >= 300) {
        return FAIL(demo->task, PROBLEM_UNAVAILABLE, "%s answered %.*s", request->url,
                    STR_ARG(reply.body));
    }
    return reply.body.len == 0 || json_parse(demo->task, reply.body, &demo->reply);
}

/* The idempotency key lets a demo that was cut short start over without doubles. */
static bool call(demo_t *demo, const char *user, const char *method, str_t path, str_t body)
{
    arena_t *arena = demo->arena;
    const unsigned long long key = str_hash(body, str_hash(path, 0));

    return fetch(
        demo, &(client_request_t){.url = str_printf(arena, "%s%s", demo->site->url, path.ptr).ptr,
                                  .method = method,
                                  .body = body,
                                  .headers = {
                                      str_printf(arena, "Authorization: Bearer %.*s",
                                                 STR_ARG(demo->site->server_key))
                                          .ptr,
                                      str_printf(arena, "Belfry-User: ext:%s", user).ptr,
                                      str_printf(arena, "Idempotency-Key: %s-%llx", user, key).ptr,
                                      "Content-Type: application/json",
                                  }});
}

static bool post(demo_t *demo, const char *title, bool notify)
{
    return call(demo, HOST, "POST", STR("/v1/items"),
                str_printf(demo->arena,
                           "{\"title\":\"%s\",\"body\":\"Made by the demo.\",\"notify\":%s}", title,
                           notify ? "true" : "false"));
}

static bool bind_phone(demo_t *demo, const char *user)
{
    const digest_t made_up = crypto_sha256(str_from(user));
    buf_t token = {.arena = demo->arena};

    encode_hex(&token, STR_OF(made_up));
    return call(demo, user, "PUT", str_printf(demo->arena, "/v1/devices/%s-phone", user),
                str_printf(demo->arena,
                           "{\"provider\":\"apns\",\"platform\":\"ios\",\"token\":\"%s\"}",
                           buf_text(&token)));
}

/* A real vendor must never see made-up tokens, so phones are bound only beside the sink. */
static bool add_listener(demo_t *demo, int number, str_t item)
{
    arena_t *arena = demo->arena;
    const char *user = str_printf(arena, "demo-%d", number).ptr;

    return call(demo, user, "PATCH", STR("/v1/users/me"),
                str_printf(arena, "{\"name\":\"Listener %d\"}", number)) &&
           call(demo, user, "PUT", STR("/v1/users/ext:" HOST "/follow"), STR("")) &&
           (number % 2 == 0 ||
            call(demo, user, "PUT", str_printf(arena, "/v1/items/%s/like", item.ptr), STR(""))) &&
           (number % 4 != 0 ||
            call(demo, user, "POST", str_printf(arena, "/v1/items/%s/comments", item.ptr),
                 STR("{\"body\":\"A comment from the demo.\"}"))) &&
           (demo->site->sink_port == 0 || bind_phone(demo, user));
}

static bool add_world(demo_t *demo)
{
    if (!call(demo, HOST, "PATCH", STR("/v1/users/me"), STR("{\"name\":\"Demo host\"}")) ||
        !post(demo, "Episode 1", false) || !post(demo, "Episode 2", false)) {
        return false;
    }

    const str_t item = json_str(json_member(demo->reply, "id"));
    bool ok = true;

    for (int number = 1; ok && number <= LISTENERS; number++) {
        ok = add_listener(demo, number, item);
    }
    return ok;
}

static bool show_push(demo_t *demo)
{
    const usec_t began = clock_steady();
    const client_request_t request = {.url = str_printf(demo->arena,
                                                        "https://127.0.0.1:%u/sink/pushes?limit=%d",
                                                        demo->site->sink_port, LISTENERS)
                                                 .ptr,
                                      .ca_file = SITE_SINK "/ca.pem"};

    while (fetch(demo, &request)) {
        json_object *pushes = json_member(demo->reply, "data");

        if (pushes != nullptr && json_object_array_length(pushes) == LISTENERS) {
            const str_t body =
                json_compact(json_member(json_object_array_get_idx(pushes, 0), "body"));

            printf("The sink received a push for each of the %d followers' phones:\n  %.*s\n",
                   LISTENERS, STR_ARG(body));
            return true;
        }
        if (clock_steady() > began + PUSH_DEADLINE) {
            return FAIL(demo->task, PROBLEM_UNAVAILABLE, "the pushes did not reach the sink");
        }
        clock_sleep(20 * MILLISECOND);
    }
    return false;
}

bool demo_fill(task_t *task, const site_t *site)
{
    demo_t demo = {.task = task, .arena = &task->arena, .site = site};

    if (folder_has(SITE_DEMO_MARK)) {
        return true;
    }
    if (!add_world(&demo) || !post(&demo, "Episode 3", true) ||
        !folder_write(task, SITE_DEMO_MARK, STR(""))) {
        return false;
    }

    printf("The demo's host, who has %d followers, has just posted Episode 3.\n", LISTENERS);
    return site->sink_port == 0 || show_push(&demo);
}

void demo_suggest(arena_t *arena, const site_t *site)
{
    buf_t env = {.arena = arena};

    config_add_shell_word(&env, str_printf(arena, "%s/" SITE_ENV, site->folder.path));
    printf(
        "\nTry these in another terminal:\n"
        "  set -a; . %s; set +a; KEY=\"Authorization: Bearer $BELFRY_SERVER_KEY\"\n"
        "  curl $BELFRY_URL/v1/items\n"
        "  curl $BELFRY_URL/v1/feed -H \"$KEY\" -H 'Belfry-User: ext:demo-1'\n"
        "  curl $BELFRY_URL/v1/items -H \"$KEY\" -H 'Belfry-User: ext:" HOST "' "
        "--json '{\"title\":\"Episode 4\"}'\n"
        "  curl $BELFRY_URL/v1/pushes -H \"$KEY\" "
        "--json '{\"audience\":{\"users\":[\"ext:demo-1\"]},\"message\":{\"body\":\"Hello\"}}'\n",
        buf_text(&env));
    if (site->sink_port != 0) {
        env.len = 0;
        config_add_shell_word(&env, str_printf(arena, "%s/log/sink.out", site->folder.path));
        printf("  tail %s\n", buf_text(&env));
    }
    printf("\n");
}
