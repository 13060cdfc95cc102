#include "export/kind.h"

#include <glib.h>

#include "entity/alias.h"
#include "entity/item.h"
#include "entity/user.h"
#include "media/blob.h"
#include "media/disk.h"
#include "media/settings.h"
#include "store/db.h"

/* To the microsecond, since that can decide an order. */
static void format_time(buf_t *out, str_t value)
{
    const usec_t time = cell_i64(value);

    if (time != 0) {
        clock_format(out, time);
        out->len -= strlen("Z");
        buf_printf(out, "%03dZ", (int)(time % MILLISECOND));
    }
}

/* A stored set has a comma at each end. */
static void format_tags(buf_t *out, str_t set)
{
    if (set.len > 0) {
        buf_add(out, (str_t){set.ptr + 1, set.len - 2});
    }
}

static void format_visibility(buf_t *out, str_t value)
{
    buf_add_text(out, item_visibility_names[cell_u64(value)]);
}

/* The value is the media's id and format. Only the local store has a file to name. */
static void format_media(buf_t *out, str_t value)
{
    const uint64_t id = cell_u64(str_cut(&value, ' '));
    arena_t arena = {};

    if (media_settings.store == STORE_LOCAL) {
        const char *key = blob_key(&arena, id, (blob_t)cell_u64(value));
        g_autofree char *path =
            g_canonicalize_filename(disk_path(&arena, DISK_FILES, key), nullptr);

        buf_add_text(out, path);
    }
    arena_free(&arena);
}

static const export_column_t user_columns[] = {
    {"external_id", .value = EXTERNAL_ID_OR_ALIAS("u")},
    {"name", .value = "u.name"},
    {"handle", .value = "u.handle"},
    {},
};

static const export_column_t follow_columns[] = {
    {"follower", .value = EXTERNAL_ID_OR_ALIAS("a")},
    {"followee", .value = EXTERNAL_ID_OR_ALIAS("t")},
    {"created_at", "f.created_at", .format = format_time},
    {},
};

static const export_column_t device_columns[] = {
    {"device_id", .value = "d.device_id"},
    {"provider", .value = "d.provider"},
    {"token", "d.token", .shows_empty = true},
    {"user", .value = EXTERNAL_ID_OR_ALIAS("u")},
    {"platform", .value = "d.platform"},
    {"app_version", .value = "d.app_version"},
    {"os_version", .value = "d.os_version"},
    {"push_enabled", .value = "d.push_enabled"},
    {"locale", .value = "d.locale"},
    {"timezone", .value = "d.timezone"},
    {"tags", "d.tags", .format = format_tags},
    {"bound_at", "d.bound_at", .format = format_time},
    {},
};

static const export_column_t item_columns[] = {
    {"external_id", .value = EXTERNAL_ID_OR_ALIAS("i")},
    {"author", .value = EXTERNAL_ID_OR_ALIAS("u")},
    {"title", .value = "i.title"},
    {"body", .value = "i.body"},
    {"created_at", "i.published_at", .format = format_time},
    {"group", .value = "NULLIF(i.group_id, 0)"},
    {"visibility", "i.visibility", .format = format_visibility},
    {"url", .value = "i.url"},
    {"media", "CONCAT(m.id, ' ', m.format)", .format = format_media},
    {},
};

static_assert(ITEM_PUBLISHED == 3, "the items' `wanted` spells the state out");

/* Outer joins keep the paged table first in every engine's plan. */
static const export_kind_t kinds[] = {
    {.name = "users",
     .tables = "users u FORCE INDEX (PRIMARY)",
     .key = {"u.id"},
     .wanted = "u." USER_IS_ACTIVE,
     .unwanted = "banned or deleted",
     .columns = user_columns},
    {.name = "follows",
     .tables = "follows f FORCE INDEX (PRIMARY) LEFT JOIN users t ON t.id = f.target "
               "LEFT JOIN users a ON a.id = f.actor",
     .key = {"f.target", "f.actor"},
     .wanted = "t." USER_IS_ACTIVE " AND a." USER_IS_ACTIVE,
     .unwanted = "of a banned or deleted user",
     .columns = follow_columns},
    {.name = "devices",
     .tables = "devices d FORCE INDEX (by_device) LEFT JOIN users u ON u.id = d.user_id",
     .key = {"d.device_id"},
     .key_is_text = true,
     .wanted = "d.user_id = 0 OR u." USER_IS_ACTIVE,
     .unwanted = "of a banned or deleted user",
     .columns = device_columns},
    {.name = "items",
     .tables =
         "items i FORCE INDEX (PRIMARY) LEFT JOIN users u ON u.id = i.author_id "
         "LEFT JOIN user_groups g ON g.id = i.group_id LEFT JOIN media m ON m.id = i.media_id",
     .key = {"i.id"},
     .wanted = "i.state = 3 AND u." USER_IS_ACTIVE " AND (i.group_id = 0 OR g.deleted = 0)",
     .unwanted = "unpublished, taken down, or of a banned or deleted user",
     .columns = item_columns},
};

const export_kind_t *export_kind_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strcmp(kinds[i].name, name) == 0) {
            return &kinds[i];
        }
    }
    return nullptr;
}
