#include "admin/assets.h"

#include "admin/settings.h"
#include "base/embedded.h"
#include "base/file.h"
#include "base/log.h"
#include "http/reply.h"

#define FOLDER "app/admin/pages/"
#define CHART_NAME "chart.min.js"
constexpr size_t CHART_MAX_SIZE = 4 * MIB;

static task_t keeper; /* its arena holds `chart` for the life of the process */
static str_t chart;

void assets_open(void)
{
    if (admin_settings.chart_file != nullptr &&
        !file_read(&keeper, admin_settings.chart_file, CHART_MAX_SIZE, &chart)) {
        chart = STR("");
        log_notice("no_charts", "the console will draw no charts: %s", keeper.problem.detail);
    }
}

static str_t find_contents(str_t name)
{
    for (const embedded_file_t *file = embedded_files; file->path != nullptr; file++) {
        str_t path = str_from(file->path);

        if (str_take_prefix(&path, FOLDER) && str_equal(path, name)) {
            return file->contents;
        }
    }
    return str_is(name, CHART_NAME) ? chart : STR("");
}

static str_t media_type(str_t name)
{
    if (str_contains(name, STR(".js"))) {
        return STR("text/javascript; charset=utf-8");
    }
    if (str_contains(name, STR(".css"))) {
        return STR("text/css; charset=utf-8");
    }
    return str_contains(name, STR(".svg")) ? STR("image/svg+xml") : STR("text/html; charset=utf-8");
}

bool assets_serve(request_t *request, str_t name)
{
    const str_t contents = find_contents(name.len > 0 ? name : STR("index.html"));

    if (contents.len == 0 || request->method != HTTP_GET) {
        return FAIL(request->task, PROBLEM_NOT_FOUND, "the console has no such file");
    }

    request->status = 200;
    buf_add(&request->out, contents);
    reply_header(request, "Content-Type", media_type(name));
    reply_header(request, "Cache-Control", STR("no-cache"));
    reply_tag(request);
    return true;
}
