#include "api/paging.h"
#include "api/resources.h"
#include "entity/account.h"
#include "entity/comment_write.h"
#include "entity/item_write.h"
#include "entity/report.h"

static bool create_report(call_t *call)
{
    uint64_t id = 0;

    return report_create(call->task, &call->viewer, call->body, &id) &&
           respond_entity(call, &report_view, id);
}

static bool list_reports(call_t *call)
{
    const uint64_t state =
        REPORT_OPEN + (uint64_t)((const list_query_t *)call->query)->state.number;

    return paging_respond(call, &report_queue, IDS_ONE(state), &report_view, HEADING_OLDEST);
}

typedef struct {
    value_t state;
} verdict_t;

static bool file_report(call_t *call)
{
    const report_state_t state =
        REPORT_OPEN + (report_state_t)((const verdict_t *)call->body)->state.number;
    uint64_t id = 0;

    return call_id(call, 0, &id) && report_set_state(call->task, id, state) &&
           respond_entity(call, &report_view, id);
}

static bool set_takedown(call_t *call)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) &&
           item_set_removed(call->task, id, call->route->method == HTTP_PUT);
}

static bool take_comment_down(call_t *call)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) &&
           comment_delete(call->task, &(viewer_t){.key = call->viewer.key}, id);
}

static bool set_ban(call_t *call)
{
    uint64_t id = 0;

    return call_user(call, 0, &id) &&
           account_set_banned(call->task, id, call->route->method == HTTP_PUT);
}

static const field_t queue_inputs[] = {
    {FIELD(list_query_t, state, CHOICE), .choices = report_state_names,
     .doc = "`open` by default."},
    {},
};

static const field_t verdict_inputs[] = {
    {FIELD(verdict_t, state, CHOICE), .flags = FIELD_REQUIRED, .choices = report_state_names},
    {},
};

static const shape_t queue_query_shape = {.size = sizeof(list_query_t),
                                          .parts = {paging_inputs, start_inputs, queue_inputs}};
static const shape_t verdict_shape = {.size = sizeof(verdict_t), .parts = {verdict_inputs}};
static const shape_t report_page_shape = PAGE_SHAPE("ReportPage", report_shape);

const route_t moderation_routes[] = {
    {HTTP_POST, "/v1/reports", POOL_ENTITY, ACCESS_USER, .flags = ROUTE_BEFORE_TERMS,
     .body = &report_create_shape, .reply = &report_shape, .status = 201, .handle = create_report,
     .name = "createReport", .summary = "Reports a user, an item or a comment."},
    {HTTP_GET, "/v1/reports", POOL_LIST, ACCESS_KEY, SCOPE_MODERATE, .query = &queue_query_shape,
     .reply = &report_page_shape, .handle = list_reports, .name = "listReports",
     .summary = "Reports, oldest first."},
    {HTTP_PATCH, "/v1/reports/{id}", POOL_ENTITY, ACCESS_KEY, SCOPE_MODERATE,
     .body = &verdict_shape, .reply = &report_shape, .handle = file_report, .name = "fileReport",
     .summary = "Marks a report as upheld or dismissed."},
    {HTTP_PUT, "/v1/items/{id}/takedown", POOL_ENTITY, ACCESS_KEY, SCOPE_MODERATE,
     .handle = set_takedown, .name = "takeItemDown",
     .summary = "Hides an item from all but its author."},
    {HTTP_DELETE, "/v1/items/{id}/takedown", POOL_ENTITY, ACCESS_KEY, SCOPE_MODERATE,
     .handle = set_takedown, .name = "restoreItem",
     .summary = "Puts an item back where it was, or among the drafts if it was never published."},
    {HTTP_PUT, "/v1/comments/{id}/takedown", POOL_ENTITY, ACCESS_KEY, SCOPE_MODERATE,
     .handle = take_comment_down, .name = "takeCommentDown",
     .summary = "Deletes a comment with its thread."},
    {HTTP_PUT, "/v1/users/{id}/ban", POOL_ENTITY, ACCESS_KEY, SCOPE_MODERATE, .handle = set_ban,
     .name = "ban", .summary = "Locks a user out, and hides them and their content."},
    {HTTP_DELETE, "/v1/users/{id}/ban", POOL_ENTITY, ACCESS_KEY, SCOPE_MODERATE, .handle = set_ban,
     .name = "unban", .summary = "Lifts a ban."},
    {},
};
