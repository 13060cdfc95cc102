#include "entity/view.h"

#include "base/emit.h"
#include "entity/attachment.h"
#include "entity/liked.h"
#include "entity/report.h"
#include "entity/settings.h"

/* Room for a row's own keys and flags, beyond the records that it copies. */
constexpr int ROW_SLACK = 128;

static const field_t card_flags[] = {
    {FIELD_NAMED("following", BOOL), .doc = "The viewer follows this user."},
    {},
};

const shape_t user_card_shape = {.name = "UserCard", .parts = {user_fields, card_flags}};

static const field_t user_extras[] = {
    {FIELD_NAMED("following", BOOL), .doc = "The viewer follows this user."},
    {FIELD_NAMED("muted", BOOL), .doc = "The viewer has muted this user."},
    {FIELD_NAMED("external_id", TEXT), .flags = FIELD_OPTIONAL | FIELD_NULLABLE,
     .doc = "Like the fields below, only for the user and for server keys."},
    {FIELD_NAMED("terms_version", TEXT), .flags = FIELD_OPTIONAL | FIELD_NULLABLE},
    {FIELD_NAMED("banned", BOOL), .flags = FIELD_OPTIONAL},
    {FIELD_NAMED("last_group", OBJECT), .flags = FIELD_OPTIONAL | FIELD_NULLABLE,
     .shape = &group_shape, .doc = "The group that the user last visited."},
    {},
};

const shape_t user_shape = {.name = "User",
                            .parts = {user_fields, profile_fields, user_count_fields, user_extras}};

const shape_t media_shape = {.name = "Media", .parts = {media_fields}};

static const field_t item_extras[] = {
    {FIELD_NAMED("media", OBJECT), .flags = FIELD_NULLABLE, .shape = &media_shape},
    {FIELD_NAMED("cover", OBJECT), .flags = FIELD_NULLABLE, .shape = &media_shape},
    {FIELD_NAMED("author", OBJECT), .shape = &user_card_shape},
    {FIELD_NAMED("liked", BOOL), .doc = "The viewer likes it."},
    {},
};

const shape_t item_shape = {.name = "Item", .parts = {item_fields, item_count_fields, item_extras}};

static const field_t group_extras[] = {
    {FIELD_NAMED("owner", OBJECT), .shape = &user_card_shape},
    {FIELD_NAMED("member", BOOL), .doc = "The viewer is a member."},
    {},
};

const shape_t group_shape = {.name = "Group",
                             .parts = {group_fields, group_count_fields, group_extras}};

static const field_t comment_extras[] = {{FIELD_NAMED("author", OBJECT), .shape = &user_card_shape},
                                         {}};

const shape_t comment_shape = {.name = "Comment",
                               .parts = {comment_fields, comment_count_fields, comment_extras}};
const shape_t report_shape = {.name = "Report", .parts = {report_fields}};

/* Opens an object with the members of two records, and room for those of a third. */
static buf_t begin_row(task_t *task, const entity_head_t *first, const entity_head_t *second,
                       const entity_head_t *later)
{
    buf_t row = {.arena = &task->arena};

    buf_reserve(&row, first->json.len + second->json.len + later->json.len + ROW_SLACK);
    emit_open(&row, nullptr, '{');
    emit_raw(&row, nullptr, first->json);
    emit_raw(&row, nullptr, second->json);
    return row;
}

static str_t end_row(buf_t *row)
{
    emit_close(row, '}');
    return buf_str(row);
}

void view_emit_card(buf_t *out, const char *key, const sight_t *sight, const user_t *user)
{
    emit_open(out, key, '{');
    emit_raw(out, nullptr, user->head.json);
    emit_bool(out, "following", ids_contain(sight->circle.following, user->id));
    emit_close(out, '}');
}

static void emit_media(buf_t *out, const char *key, const media_t *media)
{
    if (media == nullptr) {
        emit_null(out, key);
        return;
    }
    emit_open(out, key, '{');
    emit_raw(out, nullptr, media->head.json);
    emit_close(out, '}');
}

static str_t *render_items(task_t *task, const sight_t *sight, ids_t ids)
{
    const seen_item_t *seen = see_items(task, sight, ids);
    const void **counts =
        seen != nullptr ? entity_get_all(task, &item_counts_entity, ids) : nullptr;
    const void **attached = counts != nullptr ? attachment_get(task, seen, ids.count) : nullptr;
    const bool *liked =
        attached != nullptr ? liked_flags(task, sight->viewer.user, seen, ids.count) : nullptr;
    str_t *rows = ARENA_NEW(&task->arena, str_t, ids.count);

    for (size_t i = 0; liked != nullptr && i < ids.count; i++) {
        if (seen[i].item != nullptr && counts[i] != nullptr) {
            buf_t row = begin_row(task, &seen[i].item->head, counts[i], &seen[i].author->head);

            emit_media(&row, "media", attached[2 * i]);
            emit_media(&row, "cover", attached[2 * i + 1]);
            view_emit_card(&row, "author", sight, seen[i].author);
            emit_bool(&row, "liked", liked[i]);
            rows[i] = end_row(&row);
        }
    }
    return liked != nullptr ? rows : nullptr;
}

static str_t *render_media(task_t *task, const sight_t *sight, ids_t ids)
{
    const void **found = entity_get_all(task, &media_entity, ids);
    str_t *rows = ARENA_NEW(&task->arena, str_t, ids.count);

    for (size_t i = 0; found != nullptr && i < ids.count; i++) {
        const media_t *media = found[i];
        buf_t row = {.arena = &task->arena};

        if (media != nullptr && viewer_owns(&sight->viewer, media->owner_id)) {
            emit_media(&row, nullptr, media);
            rows[i] = buf_str(&row);
        }
    }
    return found != nullptr ? rows : nullptr;
}

static str_t *render_groups(task_t *task, const sight_t *sight, ids_t ids)
{
    const seen_group_t *seen = see_groups(task, sight, ids);
    const void **counts =
        seen != nullptr ? entity_get_all(task, &group_counts_entity, ids) : nullptr;
    str_t *rows = ARENA_NEW(&task->arena, str_t, ids.count);

    for (size_t i = 0; counts != nullptr && i < ids.count; i++) {
        if (seen[i].group != nullptr && counts[i] != nullptr) {
            buf_t row = begin_row(task, &seen[i].group->head, counts[i], &seen[i].owner->head);

            view_emit_card(&row, "owner", sight, seen[i].owner);
            emit_bool(&row, "member", ids_contain(sight->circle.groups, ids.at[i]));
            rows[i] = end_row(&row);
        }
    }
    return counts != nullptr ? rows : nullptr;
}

static str_t *render_comments(task_t *task, const sight_t *sight, ids_t ids)
{
    const seen_comment_t *seen = see_comments(task, sight, ids);
    const void **counts =
        seen != nullptr ? entity_get_all(task, &comment_counts_entity, ids) : nullptr;
    str_t *rows = ARENA_NEW(&task->arena, str_t, ids.count);

    for (size_t i = 0; counts != nullptr && i < ids.count; i++) {
        if (seen[i].comment != nullptr && counts[i] != nullptr) {
            buf_t row = begin_row(task, &seen[i].comment->head, counts[i], &seen[i].author->head);

            view_emit_card(&row, "author", sight, seen[i].author);
            rows[i] = end_row(&row);
        }
    }
    return counts != nullptr ? rows : nullptr;
}

/* The groups that users last visited, for those users whose private fields the viewer sees. */
static str_t *render_last_groups(task_t *task, const sight_t *sight, ids_t users,
                                 const void **profiles)
{
    const ids_t groups = ids_copy(&task->arena, users);

    for (size_t i = 0; i < users.count; i++) {
        const profile_t *profile = profiles[i];

        groups.at[i] = profile != nullptr && viewer_owns(&sight->viewer, users.at[i])
                           ? profile->last_group_id
                           : 0;
    }
    return render_groups(task, sight, groups);
}

static void emit_user_extras(buf_t *row, const sight_t *sight, const user_t *user,
                             const profile_t *profile, str_t last_group)
{
    const bool owned = viewer_owns(&sight->viewer, user->id);

    emit_bool(row, "following", ids_contain(sight->circle.following, user->id));
    emit_bool(row, "muted", ids_contain(sight->circle.muted, user->id));
    if (owned || sight->viewer.key != 0 || account_settings.open_external_ids) {
        emit_str_or_null(row, "external_id", profile->external_id);
    }
    if (owned) {
        emit_str_or_null(row, "terms_version", profile->terms_version);
        emit_bool(row, "banned", user->state == USER_BANNED);
        emit_raw(row, "last_group", last_group.len > 0 ? last_group : STR("null"));
    }
}

static str_t *render_users(task_t *task, const sight_t *sight, ids_t ids)
{
    const user_t **seen = see_users(task, sight, ids);
    const void **profiles = seen != nullptr ? entity_get_all(task, &profile_entity, ids) : nullptr;
    const void **counts =
        profiles != nullptr ? entity_get_all(task, &user_counts_entity, ids) : nullptr;
    const str_t *last_groups =
        counts != nullptr ? render_last_groups(task, sight, ids, profiles) : nullptr;
    str_t *rows = ARENA_NEW(&task->arena, str_t, ids.count);

    for (size_t i = 0; last_groups != nullptr && i < ids.count; i++) {
        if (seen[i] != nullptr && profiles[i] != nullptr && counts[i] != nullptr) {
            buf_t row = begin_row(task, &seen[i]->head, profiles[i], counts[i]);

            emit_raw(&row, nullptr, ((const entity_head_t *)counts[i])->json);
            emit_user_extras(&row, sight, seen[i], profiles[i], last_groups[i]);
            rows[i] = end_row(&row);
        }
    }
    return last_groups != nullptr ? rows : nullptr;
}

static str_t *render_cards(task_t *task, const sight_t *sight, ids_t ids)
{
    const void **users = entity_get_all(task, &user_entity, ids);
    str_t *rows = ARENA_NEW(&task->arena, str_t, ids.count);

    for (size_t i = 0; users != nullptr && i < ids.count; i++) {
        buf_t row = {.arena = &task->arena};

        if (may_see_user(&(sight_t){.viewer = sight->viewer}, users[i])) {
            view_emit_card(&row, nullptr, sight, users[i]);
            rows[i] = buf_str(&row);
        }
    }
    return users != nullptr ? rows : nullptr;
}

static str_t *render_reports(task_t *task, const sight_t *, ids_t ids)
{
    const void **reports = entity_get_all(task, &report_entity, ids);
    str_t *rows = ARENA_NEW(&task->arena, str_t, ids.count);

    for (size_t i = 0; reports != nullptr && i < ids.count; i++) {
        if (reports[i] != nullptr) {
            rows[i] = str_printf(&task->arena, "{%.*s}",
                                 STR_ARG(((const entity_head_t *)reports[i])->json));
        }
    }
    return reports != nullptr ? rows : nullptr;
}

const view_t user_view = {&user_shape, &user_entity, render_users};
const view_t item_view = {&item_shape, &item_entity, render_items};
const view_t media_view = {&media_shape, &media_entity, render_media};
const view_t group_view = {&group_shape, &group_entity, render_groups};
const view_t comment_view = {&comment_shape, &comment_entity, render_comments};
const view_t user_card_view = {&user_card_shape, &user_entity, render_cards};
const view_t report_view = {&report_shape, &report_entity, render_reports};

bool view_emit(task_t *task, const view_t *view, const viewer_t *viewer, uint64_t id, buf_t *out,
               const char *key)
{
    sight_t sight;
    const str_t *row =
        sight_open(task, viewer, &sight) ? view->render(task, &sight, IDS_ONE(id)) : nullptr;

    if (row == nullptr || row->len == 0) {
        return row != nullptr && entity_not_found(task, view->entity);
    }
    emit_raw(out, key, *row);
    return true;
}
