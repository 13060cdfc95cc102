/* Users' text on its way into a reply or a log, and log lines on their way back. */
#include "fuzz.h"

#include "base/emit.h"
#include "base/encode.h"
#include "base/log_scrub.h"
#include "http/json.h"
#include "monitor/logs/filter.h"

const str_t seeds[] = {
    SEED("a \"quoted\" \\ line\n\x01\x7f\xe2\x80\xa8 长 ﬁ İ\xff"),
    SEED("token=0123456789abcdef0123456789abcdef0123 123e4567-e89b-12d3-a456-426614174000"),
    SEED("{\"time\":\"2030-01-31T09:00:00.000Z\",\"user\":\"7\",\"method\":\"GET\","
         "\"route\":\"/v1/items/{id}\",\"status\":200}"),
    {},
};

static void check_emitted(task_t *task, str_t text)
{
    buf_t line = {.arena = &task->arena};
    json_object *tree = nullptr;

    emit_open(&line, nullptr, '{');
    emit_str(&line, "whole", text);
    log_emit_scrubbed(&line, "scrubbed", text, 40);
    emit_close(&line, '}');

    ENSURE(!str_contains(buf_str(&line), STR("\n")) && json_parse(task, buf_str(&line), &tree));
    ENSURE(text_length(text) < 0 || str_equal(json_str(json_member(tree, "whole")), text));
}

static void check_base64(task_t *task, str_t bytes)
{
    buf_t text = {.arena = &task->arena};
    buf_t again = {.arena = &task->arena};

    (bytes.len % 2 == 0 ? encode_base64 : encode_base64url)(&text, bytes);
    ENSURE(decode_base64(&again, buf_str(&text)) && str_equal(buf_str(&again), bytes));
    again.len = 0;
    ENSURE(!decode_base64(&again, bytes) || again.len <= bytes.len);
}

static void check(task_t *task, str_t input)
{
    const log_filter_t filter = {.user = STR("7"),
                                 .route = STR("/v1/items/5"),
                                 .method = STR("GET"),
                                 .status = STR("2xx"),
                                 .since = 1};
    const str_t start = text_truncate(input, input.len / 2);

    check_emitted(task, input);
    check_base64(task, input);
    ENSURE(!log_filter_picks(&filter, input) || str_contains(input, STR("GET")));
    if (text_length(input) >= 0) {
        ENSURE(start.len <= input.len / 2 && text_length(start) >= 0);
        ENSURE(text_length(text_fold(&task->arena, input)) >= 0);
    }
}
