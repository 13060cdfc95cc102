#include "http/request.h"

const char *const http_method_names[] = {
    [HTTP_GET] = "GET",     [HTTP_POST] = "POST",     [HTTP_PUT] = "PUT",
    [HTTP_PATCH] = "PATCH", [HTTP_DELETE] = "DELETE", [HTTP_OPTIONS] = "OPTIONS",
    [HTTP_OTHER] = nullptr,
};

static const str_t param_names[PARAM_COUNT] = {
#define X(name, fastcgi_name) [PARAM_##name] = {fastcgi_name, sizeof(fastcgi_name) - 1},
    REQUEST_PARAMS(X)
#undef X
};

static http_method_t method_from(str_t name)
{
    const int index = str_index(name, http_method_names);

    if (index >= 0) {
        return (http_method_t)index;
    }
    return str_is(name, "HEAD") ? HTTP_GET : HTTP_OTHER;
}

void request_read_params(request_t *request, char *const *params)
{
    for (; *params != nullptr; params++) {
        str_t value = str_from(*params);
        const str_t name = str_cut(&value, '=');

        for (size_t i = 0; i < PARAM_COUNT; i++) {
            if (str_equal(name, param_names[i])) {
                request->params[i] = value;
                break;
            }
        }
    }

    request->method = method_from(request->params[PARAM_METHOD]);
    request->query = request->params[PARAM_URI];
    request->path = str_cut(&request->query, '?');
}

bool request_path_matches(const char *pattern, str_t path, str_t args[PATH_MAX_ARGS])
{
    size_t taken = 0;
    size_t at = 0;

    for (; *pattern != '\0' && at < path.len; pattern++) {
        if (*pattern == '{') {
            str_t rest = {path.ptr + at, path.len - at};

            ENSURE(taken < PATH_MAX_ARGS);
            args[taken] = str_cut(&rest, '/');
            if (args[taken].len == 0) {
                return false;
            }
            at += args[taken++].len;
            pattern = strchr(pattern, '}');
        } else if (*pattern != path.ptr[at++]) {
            return false;
        }
    }
    return *pattern == '\0' && at == path.len;
}
