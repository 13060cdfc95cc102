#include "api/openapi.h"

#include <ctype.h>

#include "api/resources.h"
#include "api/schema.h"
#include "config.h"
#include "entity/server_key.h"
#include "http/reply.h"

static const char *const access_names[] = {
    [ACCESS_KEY] = "key",       [ACCESS_SIGNED_IN] = "signed_in", [ACCESS_USER] = "user",
    [ACCESS_ANYONE] = "anyone", [ACCESS_OPEN] = "open",
};

static void emit_parameter(schema_writer_t *writer, str_t name, const char *place,
                           const field_t *field)
{
    emit_open(writer->out, nullptr, '{');
    emit_str(writer->out, "name", name);
    emit_text(writer->out, "in", place);
    emit_bool(writer->out, "required", field->flags & FIELD_REQUIRED);
    if (field->flags & FIELD_LIST) {
        emit_bool(writer->out, "explode", false);
    }
    schema_emit_field(writer, "schema", field);
    emit_close(writer->out, '}');
}

static void emit_header(schema_writer_t *writer, const char *name, const char *doc)
{
    emit_parameter(writer, str_from(name), "header", &(field_t){.type = FIELD_TEXT, .doc = doc});
}

static void emit_parameters(schema_writer_t *writer, const route_t *route)
{
    str_t rest = str_from(route->path);
    const field_t *field = nullptr;

    emit_open(writer->out, "parameters", '[');
    for (str_cut(&rest, '{'); rest.len > 0; str_cut(&rest, '{')) {
        emit_parameter(writer, str_cut(&rest, '}'), "path",
                       &(field_t){.type = FIELD_TEXT, .flags = FIELD_REQUIRED});
    }
    for (size_t i = 0; route->query != nullptr && (field = shape_field(route->query, i)) != nullptr;
         i++) {
        emit_parameter(writer, str_from(field->name), "query", field);
    }

    if (route->access != ACCESS_OPEN) {
        emit_header(writer, "Belfry-User", "The user that a server key acts as.");
        emit_header(writer, "Belfry-Seen", "From a write's reply, to see that write on any host.");
    }
    if (route->method == HTTP_POST) {
        emit_header(writer, "Idempotency-Key", "Makes a repeat within a day harmless.");
    }
    emit_close(writer->out, ']');
}

static void emit_content(schema_writer_t *writer, const char *media_type, const shape_t *shape)
{
    emit_open(writer->out, "content", '{');
    emit_open(writer->out, media_type, '{');
    schema_emit_shape(writer, "schema", shape);
    emit_close(writer->out, '}');
    emit_close(writer->out, '}');
}

static void emit_response(schema_writer_t *writer, const char *key, const char *doc,
                          const char *media_type, const shape_t *shape)
{
    emit_open(writer->out, key, '{');
    emit_text(writer->out, "description", doc);
    if (shape != nullptr) {
        emit_content(writer, media_type, shape);
    }
    emit_close(writer->out, '}');
}

#define FILE_CONTENT "\"content\":{\"application/octet-stream\":{}}"

static void emit_responses(schema_writer_t *writer, const route_t *route)
{
    emit_open(writer->out, "responses", '{');
    if (route->flags & ROUTE_GIVES_FILE) {
        emit_raw(writer->out, "200", STR("{\"description\":\"The file.\"," FILE_CONTENT "}"));
        emit_raw(writer->out, "206", STR("{\"description\":\"A range of it.\"," FILE_CONTENT "}"));
        emit_response(writer, "302", "The file is at `Location`.", nullptr, nullptr);
    } else {
        emit_response(writer, str_printf(writer->out->arena, "%u", route_status(route)).ptr,
                      "Success.", "application/json", route->reply);
    }
    if (route->method == HTTP_GET) {
        emit_response(writer, "304", "The ETag in If-None-Match is still right.", nullptr, nullptr);
    }
    emit_response(writer, "default", "A problem.", "application/problem+json",
                  &reply_problem_shape);
    emit_close(writer->out, '}');
}

static void emit_security(buf_t *out, const route_t *route)
{
    emit_text(out, "x-access", access_names[route->access]);
    if (route->access == ACCESS_OPEN) {
        emit_raw(out, "security", STR("[]"));
        return;
    }
    emit_text(out, "x-scope", scope_names[__builtin_ctz(route_scope(route))]);
    emit_raw(out, "security",
             route->access == ACCESS_ANYONE ? STR("[{},{\"bearer\":[]}]")
                                            : STR("[{\"bearer\":[]}]"));
}

static void emit_operation(schema_writer_t *writer, const route_walk_t *walk)
{
    const route_t *route = walk->route;
    buf_t *out = writer->out;
    char method[sizeof("options")] = {};

    for (size_t i = 0; http_method_names[route->method][i] != '\0'; i++) {
        method[i] = (char)tolower(http_method_names[route->method][i]);
    }

    emit_open(out, method, '{');
    emit_text(out, "operationId", route->name);
    emit_text(out, "summary", route->summary);
    emit_open(out, "tags", '[');
    emit_text(out, nullptr, walk->resource->name);
    emit_close(out, ']');
    emit_security(out, route);
    emit_parameters(writer, route);
    if (route->body != nullptr) {
        emit_open(out, "requestBody", '{');
        emit_content(writer, "application/json", route->body);
        emit_close(out, '}');
    } else if (route->flags & ROUTE_TAKES_FILE) {
        emit_raw(out, "requestBody", STR("{" FILE_CONTENT "}"));
    }
    emit_responses(writer, route);
    emit_close(out, '}');
}

static bool is_first_with_path(const route_t *route)
{
    route_walk_t walk = {};

    while (route_walk(&walk) && strcmp(walk.route->path, route->path) != 0) {
    }
    return walk.route == route;
}

static void emit_path(schema_writer_t *writer, const char *path)
{
    emit_open(writer->out, path, '{');
    for (route_walk_t walk = {}; route_walk(&walk);) {
        if (strcmp(walk.route->path, path) == 0) {
            emit_operation(writer, &walk);
        }
    }
    emit_close(writer->out, '}');
}

void openapi_emit(buf_t *out)
{
    schema_writer_t writer = {.out = out};

    emit_open(out, nullptr, '{');
    emit_text(out, "openapi", "3.1.0");
    emit_raw(out, "info", STR("{\"title\":\"Belfry\",\"version\":\"" PACKAGE_VERSION "\"}"));
    emit_open(out, "paths", '{');
    for (route_walk_t walk = {}; route_walk(&walk);) {
        if (is_first_with_path(walk.route)) {
            emit_path(&writer, walk.route->path);
        }
    }
    emit_close(out, '}');

    emit_open(out, "components", '{');
    emit_raw(out, "securitySchemes",
             STR("{\"bearer\":{\"type\":\"http\",\"scheme\":\"bearer\","
                 "\"description\":\"A session token, the app's own JWT, or a server key.\"}}"));
    emit_open(out, "schemas", '{');
    schema_emit_named(&writer);
    emit_close(out, '}');
    emit_close(out, '}');
    emit_close(out, '}');
}
