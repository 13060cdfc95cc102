#include "list/inbox.h"

#include "base/emit.h"
#include "entity/view.h"

constexpr int ACTORS_SHOWN = 3;
constexpr int ACTORS_TRIED = 12; /* in case the newest are banned or deleted */
constexpr int UNREAD_COUNTED = 100;

static const char *const kind_names[] = {"follow", "like", "comment", "reply", nullptr};

static const field_t row_fields[] = {
    {FIELD_NAMED("id", ID)},
    {FIELD_NAMED("kind", CHOICE), .choices = kind_names},
    {FIELD_NAMED("actors", OBJECT), .flags = FIELD_LIST, .shape = &user_card_shape,
     .doc = "The newest three."},
    {FIELD_NAMED("actor_count", INT), .doc = "All of them: 13 reads as one name and 12 others."},
    {FIELD_NAMED("item", OBJECT), .flags = FIELD_NULLABLE, .shape = &item_shape},
    {FIELD_NAMED("comment", OBJECT), .flags = FIELD_NULLABLE, .shape = &comment_shape,
     .doc = "The newest."},
    {FIELD_NAMED("unread", BOOL)},
    {FIELD_NAMED("created_at", TIME)},
    {},
};

const shape_t inbox_row_shape = {.name = "InboxRow", .parts = {row_fields}};

const timeline_t inbox_timeline = {
    .table = "inbox_rows",
    .index = "by_user",
    .owner = "user_id",
    .time = "created_at",
    .id = "id",
    TIMELINE_CACHES(inbox_timeline, "inbox"),
};

typedef struct {
    uint64_t actor;
    uint64_t cause;
} notice_t;

/* A cache value. */
typedef struct {
    uint64_t user;
    uint64_t kind;
    uint64_t item;
    usec_t created_at;
    notice_t notices[]; /* the newest of each actor, newest first */
} row_t;

typedef struct {
    ids_t ids;
    buf_t *records;
} loader_t;

static void collect_row(void *arg, const str_t *cells, size_t columns)
{
    const loader_t *loader = arg;
    buf_t *record = &loader->records[ids_find(loader->ids, cell_u64(cells[0]))];

    /* A row comes with five columns, and before its notices, which have three. */
    if (columns == 5) {
        buf_add(record, STR_OF(((row_t){cell_u64(cells[1]), cell_u64(cells[2]), cell_u64(cells[3]),
                                        cell_i64(cells[4])})));
    } else if (record->len > 0) {
        buf_add(record, STR_OF(((notice_t){cell_u64(cells[1]), cell_u64(cells[2])})));
    }
}

/* A user can follow or like only once, but comment many times. Returns the record's new size. */
static size_t drop_repeats(arena_t *arena, row_t *row, size_t size)
{
    if (size == 0 || row->kind < NOTICE_COMMENT) {
        return size;
    }

    const size_t count = (size - sizeof(*row)) / sizeof(notice_t);
    bool *met = ARENA_NEW(arena, bool, count);
    ids_t actors = {};
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        ids_add(arena, &actors, row->notices[i].actor);
    }
    ids_sort_unique(&actors);
    for (size_t i = 0; i < count; i++) {
        bool *repeated = &met[ids_find(actors, row->notices[i].actor)];

        row->notices[kept] = row->notices[i];
        kept += !*repeated;
        *repeated = true;
    }
    return sizeof(*row) + kept * sizeof(notice_t);
}

static bool load_rows(task_t *task, const cache_kind_t *, const cache_key_t *keys, size_t count,
                      str_t *values)
{
    loader_t loader = {cache_key_ids(task, keys, count), ARENA_NEW(&task->arena, buf_t, count)};

    for (size_t i = 0; i < count; i++) {
        loader.records[i].arena = &task->arena;
    }

    const bool ok =
        db_scan(task, collect_row, &loader,
                SQL("SELECT id, user_id, kind, item_id, created_at FROM inbox_rows WHERE id IN (?);"
                    "SELECT row_id, actor, cause FROM inbox_notices FORCE INDEX (by_row) "
                    "WHERE row_id IN (?) ORDER BY row_id DESC, created_at DESC",
                    loader.ids, loader.ids));

    for (size_t i = 0; i < count; i++) {
        buf_t *record = &loader.records[i];

        record->len = drop_repeats(&task->arena, (row_t *)record->ptr, record->len);
        values[i] = buf_str(record);
    }
    return ok;
}

static const cache_kind_t row_kind = {.name = "inbox row", .version = 1, .load = load_rows};

void inbox_outdate_row(task_t *task, uint64_t row)
{
    cache_outdate(task, &row_kind, row);
}

typedef struct {
    entity_head_t head;
    usec_t read_at;
} mark_t;

static const field_t mark_fields[] = {{FIELD(mark_t, read_at, TIME), .flags = FIELD_HIDDEN}, {}};

static const entity_t mark_entity = {
    .table = "inbox_marks",
    .fields = mark_fields,
    .size = sizeof(mark_t),
    .cache = {ENTITY_CACHE(mark_entity, "inbox mark")},
};

static bool get_read_at(task_t *task, uint64_t user, usec_t *read_at)
{
    const void **mark = entity_get_all(task, &mark_entity, IDS_ONE(user));

    *read_at = mark != nullptr && mark[0] != nullptr ? ((const mark_t *)mark[0])->read_at : 0;
    return mark != nullptr;
}

/* A row as its viewer may have it. */
typedef struct {
    const row_t *row; /* Null if nothing of it is left to see */
    size_t actor_count;
    const user_t *actors[ACTORS_SHOWN];
    uint64_t comment;
} digest_row_t;

/* Counts the actors that are neither blocked nor muted, and lists the newest in `tried`. */
static size_t sift_actors(const circle_t *circle, str_t value, notice_t *tried)
{
    const row_t *row = (const row_t *)value.ptr;
    const size_t count = value.len > 0 ? (value.len - sizeof(*row)) / sizeof(notice_t) : 0;
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        const notice_t *notice = &row->notices[i];

        if (ids_contain(circle->blocked, notice->actor) ||
            ids_contain(circle->muted, notice->actor)) {
            continue;
        }
        if (kept < ACTORS_TRIED) {
            tried[kept] = *notice;
        }
        kept++;
    }
    return kept;
}

static void pick_actors(digest_row_t *digest, const notice_t *tried, const user_t *const *users)
{
    size_t shown = 0;

    for (size_t i = 0; i < ACTORS_TRIED && tried[i].actor != 0; i++) {
        if (users[i] == nullptr) {
            digest->actor_count--;
        } else if (shown < ACTORS_SHOWN) {
            digest->comment = shown == 0 && digest->row->kind >= NOTICE_COMMENT ? tried[i].cause
                                                                                : digest->comment;
            digest->actors[shown++] = users[i];
        }
    }
    digest->row = shown > 0 ? digest->row : nullptr;
}

static digest_row_t *digest_rows(task_t *task, const sight_t *sight, ids_t ids)
{
    const str_t *values = cache_get_ids(task, &row_kind, ids);
    digest_row_t *digests = ARENA_NEW(&task->arena, digest_row_t, ids.count);
    notice_t *tried = ARENA_NEW(&task->arena, notice_t, ids.count * ACTORS_TRIED);
    ids_t actors = {};

    for (size_t i = 0; values != nullptr && i < ids.count; i++) {
        digests[i].row = (const row_t *)values[i].ptr;
        digests[i].actor_count = sift_actors(&sight->circle, values[i], &tried[i * ACTORS_TRIED]);
    }
    for (size_t i = 0; i < ids.count * ACTORS_TRIED; i++) {
        ids_add(&task->arena, &actors, tried[i].actor);
    }

    const user_t **users = values != nullptr ? see_users(task, sight, actors) : nullptr;

    for (size_t i = 0; users != nullptr && i < ids.count; i++) {
        pick_actors(&digests[i], &tried[i * ACTORS_TRIED], &users[i * ACTORS_TRIED]);
    }
    return users != nullptr ? digests : nullptr;
}

static str_t or_null(str_t json)
{
    return json.len > 0 ? json : STR("null");
}

static void emit_row(buf_t *out, const sight_t *sight, uint64_t id, const digest_row_t *digest,
                     usec_t read_at)
{
    emit_id(out, "id", id);
    emit_text(out, "kind", kind_names[digest->row->kind]);
    emit_open(out, "actors", '[');
    for (size_t i = 0; i < ACTORS_SHOWN && digest->actors[i] != nullptr; i++) {
        view_emit_card(out, nullptr, sight, digest->actors[i]);
    }
    emit_close(out, ']');
    emit_int(out, "actor_count", (int64_t)digest->actor_count);
    emit_bool(out, "unread", digest->row->created_at > read_at);
    emit_time(out, "created_at", digest->row->created_at);
}

/* A row shows only while what it is about can be seen, whether or not the worker has caught up. */
static str_t *render_rows(task_t *task, const sight_t *sight, ids_t ids)
{
    usec_t read_at = 0;
    const digest_row_t *digests =
        get_read_at(task, sight->viewer.user, &read_at) ? digest_rows(task, sight, ids) : nullptr;
    str_t *rows = ARENA_NEW(&task->arena, str_t, ids.count);
    ids_t item_ids = {};
    ids_t comment_ids = {};

    for (size_t i = 0; digests != nullptr && i < ids.count; i++) {
        ids_add(&task->arena, &item_ids, digests[i].row != nullptr ? digests[i].row->item : 0);
        ids_add(&task->arena, &comment_ids, digests[i].comment);
    }

    const str_t *items = digests != nullptr ? item_view.render(task, sight, item_ids) : nullptr;
    const str_t *comments =
        items != nullptr ? comment_view.render(task, sight, comment_ids) : nullptr;

    for (size_t i = 0; comments != nullptr && i < ids.count; i++) {
        buf_t row = {.arena = &task->arena};

        if (digests[i].row != nullptr && (item_ids.at[i] == 0 || items[i].len > 0) &&
            (comment_ids.at[i] == 0 || comments[i].len > 0 || digests[i].actor_count > 1)) {
            emit_open(&row, nullptr, '{');
            emit_row(&row, sight, ids.at[i], &digests[i], read_at);
            emit_raw(&row, "item", or_null(items[i]));
            emit_raw(&row, "comment", or_null(comments[i]));
            emit_close(&row, '}');
            rows[i] = buf_str(&row);
        }
    }
    return comments != nullptr ? rows : nullptr;
}

void inbox_open(task_t *task, const sight_t *sight, list_t *list)
{
    *list = (list_t){.sight = sight,
                     .timeline = &inbox_timeline,
                     .owners = ids_copy(&task->arena, IDS_ONE(sight->viewer.user)),
                     .render = render_rows};
}

/* Counted by rendering, so that the number cannot disagree with the list. */
bool inbox_count_unread(task_t *task, const sight_t *sight, int64_t *unread)
{
    const span_t newest = {.from = ENTRY_TOP, .direction = -1, .limit = UNREAD_COUNTED};
    usec_t read_at = 0;
    slice_t slice;

    if (!get_read_at(task, sight->viewer.user, &read_at) ||
        !timeline_read(task, &inbox_timeline, IDS_ONE(sight->viewer.user), &newest, &slice)) {
        return false;
    }
    while (slice.count > 0 && slice.entries[slice.count - 1].time <= read_at) {
        slice.count--;
    }

    const str_t *rows = render_rows(task, sight, slice_ids(task, &slice));

    *unread = 0;
    for (size_t i = 0; rows != nullptr && i < slice.count; i++) {
        *unread += rows[i].len > 0;
    }
    return rows != nullptr;
}

typedef struct {
    uint64_t user;
    uint64_t row;
} reading_t;

/* The mark is a row's own time, so a row that commits a moment later is still unread. */
static bool mark_read(task_t *task, void *arg)
{
    const reading_t *reading = arg;
    uint64_t up_to = 0;

    if (!db_select_number(
            task, &up_to,
            reading->row != 0
                ? SQL("SELECT created_at FROM inbox_rows WHERE id = ? AND user_id = ?",
                      reading->row, reading->user)
                : SQL("SELECT MAX(created_at) FROM inbox_rows WHERE user_id = ?", reading->user))) {
        return false;
    }
    if (up_to == 0) {
        return reading->row == 0 ||
               FAIL_FIELD(task, PROBLEM_NOT_FOUND, "up_to", "the inbox has no such row");
    }

    db_queue(task, SQL("INSERT INTO inbox_marks (id, read_at) VALUES (?, ?) "
                       "ON DUPLICATE KEY UPDATE read_at = GREATEST(read_at, ?)",
                       reading->user, up_to, up_to));
    entity_outdate(task, &mark_entity, reading->user);
    return true;
}

bool inbox_mark_read(task_t *task, uint64_t user, uint64_t row)
{
    return txn_run(task, mark_read, &(reading_t){user, row});
}
