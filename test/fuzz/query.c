/* A request's path, and its query string or form under the shape of every route that it names. */
#include "valid.h"

#include "base/encode.h"
#include "http/input.h"

const str_t seeds[] = {
    SEED("/v1/feed?limit=20&cursor=abc-_&before=2030-01-31T09%3A00%3A00.5%2B08:00"),
    SEED("/v1/items?ids=1,2,18446744073709551615&&q=%E9%95%BF+x"),
    SEED("/v1/users/ext%3A42/items?limit=100"),
    SEED("/v1/pushes/7/trace?user=me&device=a%20b"),
    SEED("/v1/pushes?origin=automatic&limit=1"),
    SEED("/v1/devices?token=%3C0a1b%202c%3E"),
    SEED("/v1/sessions?handle=mina&password=a+b%26c"),
    SEED("/v1/items/1/comments?body=Bravo&parent=5"),
    {},
};

static void check_escapes(task_t *task, str_t text)
{
    buf_t encoded = {.arena = &task->arena};
    buf_t decoded = {.arena = &task->arena};

    encode_percent(&encoded, text);
    ENSURE(decode_percent(&decoded, buf_str(&encoded), true) && str_equal(buf_str(&decoded), text));
}

static void check_shape(task_t *task, const shape_t *shape, str_t query)
{
    if (shape != nullptr && shape->size > 0) {
        ensure_valid_or_refused(task, shape, input_from_query(task, shape, query));
    }
}

static void check(task_t *task, str_t input)
{
    const str_t uri = str_printf(&task->arena, "REQUEST_URI=%.*s", STR_ARG(input));
    request_t request = {.task = task};

    check_escapes(task, input);
    request_read_params(&request, (char *[]){(char *)uri.ptr, nullptr});
    for (route_walk_t walk = {}; route_walk(&walk);) {
        str_t args[PATH_MAX_ARGS] = {};

        if (!request_path_matches(walk.route->path, request.path, args)) {
            continue;
        }
        for (size_t i = 0; i < PATH_MAX_ARGS; i++) {
            ENSURE(lies_within(args[i], request.path) && !str_contains(args[i], STR("/")));
        }
        check_shape(task, walk.route->query, request.query);
        check_shape(task, walk.route->body, request.query);
    }
}
