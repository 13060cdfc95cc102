#include "list/page.h"

#include "base/emit.h"

/* A page that meets hidden entries reads on in steps of this size. */
constexpr int LATER_STEP = 100;

/*
 * One pass over a list.
 *
 * An entry is settled once it is older than the overlap: nothing can still commit below it. A poll
 * starts above the newest settled entry that the client has been past, and remembers the entries
 * that the client got above that. So it finds what commits late among them, and repeats none.
 */
typedef struct {
    task_t *task;
    const list_t *list;
    const cursor_t *cursor;
    span_t span; /* `from` moves along as entries are dealt with */
    size_t limit;
    usec_t settled_at;

    page_t *page;
    ids_t seen;     /* the cursor's marks, sorted */
    bool *seen_met; /* for each: the pass came by its entry */
    size_t unmet;
    bool has_settled; /* page->newer.from is a settled entry of this pass */
    bool full;
    bool ended;
} pass_t;

static bool is_rising(const pass_t *pass)
{
    return pass->span.direction > 0;
}

static void remember(pass_t *pass, uint32_t mark)
{
    cursor_t *newer = &pass->page->newer;

    newer->seen[newer->seen_count++] = mark;
}

/* Moves past one entry, which the client has if `held`. */
static void pass_by(pass_t *pass, entry_t entry, bool held)
{
    if (entry.time > pass->settled_at) {
        if (held) {
            remember(pass, cursor_mark(entry));
        }
    } else if (is_rising(pass) || !pass->has_settled) {
        pass->page->newer.from = entry;
        pass->has_settled = true;
    }
    pass->span.from = entry;
}

/* With no room to remember it, an unsettled entry waits for a later poll. */
static bool has_room_for(const pass_t *pass, entry_t entry)
{
    return pass->page->count < pass->limit &&
           (entry.time <= pass->settled_at ||
            pass->page->newer.seen_count + pass->unmet < CURSOR_MAX_SEEN);
}

/* Notes that the pass came by an entry that the cursor remembers. False if it had already. */
static bool meet(pass_t *pass, entry_t entry)
{
    bool *met = &pass->seen_met[ids_find(pass->seen, cursor_mark(entry))];
    const bool first_time = !*met;

    *met = true;
    pass->unmet -= first_time;
    return first_time;
}

/* The ids to render, with 0 for entries that the client has. */
static ids_t wanted_ids(const pass_t *pass, const slice_t *slice)
{
    const ids_t ids = slice_ids(pass->task, slice);

    for (size_t i = 0; pass->seen.count > 0 && i < ids.count; i++) {
        if (ids_contain(pass->seen, cursor_mark(slice->entries[i]))) {
            ids.at[i] = 0;
        }
    }
    return ids;
}

static bool take_slice(pass_t *pass, const slice_t *slice)
{
    const ids_t ids = wanted_ids(pass, slice);
    const str_t *rows = pass->list->render(pass->task, pass->list->sight, ids);

    for (size_t i = 0; rows != nullptr && i < slice->count; i++) {
        const entry_t entry = slice->entries[i];
        bool held = rows[i].len > 0;

        if (ids.at[i] == 0) {
            held = meet(pass, entry);
        } else if (held && has_room_for(pass, entry)) {
            pass->page->rows[pass->page->count++] = rows[i];
        } else if (held) {
            pass->full = true;
            return true;
        }
        pass_by(pass, entry, held);
    }

    pass->ended = slice->ended;
    if (slice->count == 0 && !slice->ended) {
        pass_by(pass, slice->reached, false);
    }
    return rows != nullptr;
}

/* Reading one entry more than the page holds tells whether there is a next one. */
static bool scan(pass_t *pass)
{
    const list_t *list = pass->list;
    const size_t most = list->costly ? 1 : PAGE_MAX_EXAMINED;

    /* A poll's only step is long, or a few hidden entries would hold it up until they settle. */
    const size_t step =
        list->costly && pass->cursor->heading == HEADING_NEWER ? PAGE_MAX_LIMIT : pass->limit;

    pass->span.limit = (uint32_t)(step + pass->seen.count + 1);
    for (size_t examined = 0; !pass->full && !pass->ended && examined < most;) {
        slice_t slice;

        if (!(list->read != nullptr
                  ? list->read(pass->task, list, &pass->span, &slice)
                  : timeline_read(pass->task, list->timeline, list->owners, &pass->span, &slice)) ||
            !take_slice(pass, &slice)) {
            return false;
        }
        examined += pass->span.limit;
        pass->span.limit = LATER_STEP;
    }
    return true;
}

/*
 * A poll may skip the empty time up to a whole hour. That keeps it from offering all the old items
 * of a newly followed author, and unlike the present moment it leaves the page's ETag the same.
 */
static entry_t last_whole_hour(const pass_t *pass)
{
    return (entry_t){pass->settled_at - pass->settled_at % HOUR, 0};
}

static entry_t later_of(entry_t a, entry_t b)
{
    return entry_compare(a, b) > 0 ? a : b;
}

static void finish_falling(const pass_t *pass)
{
    const entry_t start = pass->cursor->from;
    page_t *page = pass->page;

    page->next = (cursor_t){.heading = HEADING_OLDER, .from = pass->span.from};
    page->newer.heading = HEADING_NEWER;
    if (!pass->has_settled && start.time > pass->settled_at) {
        page->newer.from = pass->ended ? ENTRY_BOTTOM : pass->span.from;
    }
    if (start.time > pass->settled_at) {
        page->newer.from = later_of(page->newer.from, last_whole_hour(pass));
    }
}

static void finish_rising(pass_t *pass)
{
    page_t *page = pass->page;

    /* Marks that the pass did not come by are still ahead, unless their entries are gone. */
    for (size_t i = 0; !pass->ended && i < pass->seen.count; i++) {
        if (!pass->seen_met[i]) {
            remember(pass, (uint32_t)pass->seen.at[i]);
        }
    }
    if (pass->ended) {
        page->newer.from = later_of(page->newer.from, last_whole_hour(pass));
    }

    page->next = page->newer;
    if (pass->cursor->heading == HEADING_NEWER) {
        page->has_next = false;
        for (size_t i = 0; i < page->count / 2; i++) {
            const str_t row = page->rows[i];

            page->rows[i] = page->rows[page->count - 1 - i];
            page->rows[page->count - 1 - i] = row;
        }
    }
}

bool page_read(task_t *task, const list_t *list, const cursor_t *cursor, size_t limit, usec_t now,
               page_t *page)
{
    pass_t pass = {
        .task = task,
        .list = list,
        .cursor = cursor,
        .span = {.from = cursor->from, .direction = cursor->heading == HEADING_OLDER ? -1 : 1},
        .limit = limit,
        .settled_at = now - PAGE_OVERLAP,
        .page = page,
        .seen_met = ARENA_NEW(&task->arena, bool, cursor->seen_count)};

    for (size_t i = 0; i < cursor->seen_count; i++) {
        ids_add(&task->arena, &pass.seen, cursor->seen[i]);
    }
    ids_sort_unique(&pass.seen);
    pass.unmet = pass.seen.count;

    *page =
        (page_t){.rows = ARENA_NEW(&task->arena, str_t, limit),
                 .newer = {.heading = cursor->heading,
                           .from = cursor->from,
                           .seen = ARENA_NEW(&task->arena, uint32_t, limit + cursor->seen_count)}};
    if (!scan(&pass)) {
        return false;
    }

    page->has_next = !pass.ended;
    if (is_rising(&pass)) {
        finish_rising(&pass);
    } else {
        finish_falling(&pass);
    }
    return true;
}

void page_emit_rows(buf_t *out, const str_t *rows, size_t count)
{
    emit_open(out, "data", '[');
    for (size_t i = 0; i < count; i++) {
        if (rows[i].len > 0) {
            emit_raw(out, nullptr, rows[i]);
        }
    }
    emit_close(out, ']');
}

void page_emit(buf_t *out, const list_t *list, const page_t *page)
{
    page_emit_rows(out, page->rows, page->count);
    if (page->has_next) {
        cursor_emit(out, "next", list->name, &page->next);
    } else {
        emit_null(out, "next");
    }
    cursor_emit(out, "newer", list->name, &page->newer);
}
