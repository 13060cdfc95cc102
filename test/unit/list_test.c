/* The paging engine on a list in memory, with a clock that the test moves. */
#include "support.h"

#include "base/host.h"
#include "list/page.h"

constexpr int MAX_ENTRIES = 3000;

/* An entry's id is its place here. */
static struct {
    usec_t time;
    usec_t commits_at;
    bool hidden;
    bool deleted;
    int received;
} entries[MAX_ENTRIES];

static uint64_t entry_count;
static usec_t now;

static bool read_entries(task_t *task, const list_t *, const span_t *span, slice_t *slice)
{
    *slice = (slice_t){.entries = ARENA_NEW(&task->arena, entry_t, span->limit)};
    for (uint64_t i = 1; i <= entry_count; i++) {
        const uint64_t id = span->direction > 0 ? i : entry_count + 1 - i;
        const entry_t entry = {entries[id].time, id};

        if (entries[id].commits_at <= now && !entries[id].deleted &&
            span_precedes(span, span->from, entry)) {
            slice_offer(slice, span, entry);
        }
    }
    slice->ended = slice->count < span->limit;
    return true;
}

static str_t *render_ids(task_t *task, const sight_t *, ids_t ids)
{
    str_t *rows = ARENA_NEW(&task->arena, str_t, ids.count);

    for (size_t i = 0; i < ids.count; i++) {
        rows[i] = ids.at[i] != 0 && !entries[ids.at[i]].hidden ? STR_OF(ids.at[i]) : STR("");
    }
    return rows;
}

static const list_t list = {.name = {"test", 4}, .read = read_entries, .render = render_ids};

static void start_world(void)
{
    task_reset(&own_task);
    memset(entries, 0, sizeof(entries));
    entry_count = 0;
    now = 1000 * DAY + HOUR - (usec_t)chance_below(20 * SECOND); /* an hour turns meanwhile */
}

/* Times are coarse, so that many are equal. */
static void add_entries(uint64_t count, usec_t most_late)
{
    for (; count > 0 && entry_count + 1 < MAX_ENTRIES; count--) {
        entry_count++;
        entries[entry_count].time = now - now % (10 * MILLISECOND);
        entries[entry_count].commits_at =
            now + (chance_below(4) == 0 ? (usec_t)chance_below(most_late + 1) : 0);
        entries[entry_count].hidden = chance_below(5) == 0;
    }
}

static cursor_t through_text(const cursor_t *cursor)
{
    buf_t json = {.arena = &own_task.arena};
    cursor_t back;

    cursor_emit(&json, nullptr, list.name, cursor);
    assert_true(json.len < 3000);
    assert_true(cursor_read(&own_task, list.name, (str_t){json.ptr + 1, json.len - 2}, &back));
    return back;
}

static page_t take_page(const cursor_t *cursor)
{
    const cursor_t sent = through_text(cursor);
    page_t page;

    assert_true(page_read(&own_task, &list, &sent, 1 + chance_below(PAGE_MAX_LIMIT), now, &page));
    for (size_t i = 0; i < page.count; i++) {
        assert_int_equal(++entries[ids_from_bytes(page.rows[i]).at[0]].received, 1);
    }
    return page;
}

static void assert_all_received(void)
{
    for (uint64_t id = 1; id <= entry_count; id++) {
        assert_true(entries[id].deleted || entries[id].received == !entries[id].hidden);
    }
}

/* Polls while entries arrive in bursts, commit late and are deleted, and on until all is quiet. */
static void poll_through_changes(cursor_t newer)
{
    for (int round = 0; round < 60; round++) {
        now += (usec_t)chance_below(chance_below(8) == 0 ? 6 * SECOND : 200 * MILLISECOND);
        add_entries(chance_below(30) == 0 ? 700 : chance_below(20), TXN_LATEST + SECOND);
        entries[chance_below(entry_count + 1)].deleted = true;
        for (uint64_t polls = chance_below(6); polls > 0; polls--) {
            newer = take_page(&newer).newer;
        }
    }

    now += PAGE_OVERLAP;
    for (page_t page = {.count = 1, .newer = newer}; page.count > 0;) {
        page = take_page(&page.newer);
    }
}

TEST(scrolling_down_and_polling_up_give_each_entry_once)
{
    for (int world = 0; world < 40; world++) {
        start_world();
        add_entries(chance_below(200), 0);
        now += (usec_t)chance_below(2 * PAGE_OVERLAP);
        add_entries(chance_below(30), TXN_LATEST);

        page_t page = take_page(&(cursor_t){.heading = HEADING_OLDER, .from = ENTRY_TOP});

        poll_through_changes(page.newer);
        while (page.has_next) {
            page = take_page(&page.next);
        }
        assert_all_received();
    }
}

TEST(reading_oldest_first_gives_each_entry_once)
{
    for (int world = 0; world < 40; world++) {
        start_world();
        add_entries(chance_below(300), TXN_LATEST);

        poll_through_changes((cursor_t){.heading = HEADING_OLDEST, .from = ENTRY_BOTTOM});
        assert_all_received();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(scrolling_down_and_polling_up_give_each_entry_once),
        CASE(reading_oldest_first_gives_each_entry_once),
    };

    host_settings.secret = "a secret that is long enough for the setting";
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
