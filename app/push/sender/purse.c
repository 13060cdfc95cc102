#include "push/sender/purse.h"

#include <stdlib.h>

#include "push/settings.h"

constexpr int PAGE_OWNERS = 256;
constexpr int PRUNE_BATCH = 1000;

/* It has no padding, so its bytes are a key. */
typedef struct {
    uint64_t day;
    uint64_t number;
    char category[CATEGORY_MAX_NAME];
} page_key_t;

typedef struct purse_page {
    page_key_t key;
    uint8_t counts[PAGE_OWNERS];
} page_t;

purse_t purse_open(task_t *task)
{
    return (purse_t){.task = task, .pages.arena = &task->arena, .list.arena = &task->arena};
}

static page_key_t key_of(uint64_t day, str_t category, uint64_t number)
{
    page_key_t key = {.day = day, .number = number};

    memcpy(key.category, category.ptr, MIN(category.len, sizeof(key.category)));
    return key;
}

static str_t category_of(const page_t *page)
{
    return (str_t){page->key.category, strnlen(page->key.category, sizeof(page->key.category))};
}

uint8_t *purse_count(purse_t *purse, str_t category, uint32_t day, uint64_t owner)
{
    const page_key_t key = key_of(day, category, owner / PAGE_OWNERS);
    page_t *page = purse->latest;

    if (page == nullptr || memcmp(&page->key, &key, sizeof(key)) != 0) {
        page = lookup_get(&purse->pages, STR_OF(key));
    }
    if (page == nullptr) {
        page = ARENA_NEW(&purse->task->arena, page_t, 1);
        page->key = key;
        lookup_put(&purse->pages, STR_OF(page->key), page);
        buf_add(&purse->list, (str_t){(const char *)&page, sizeof(page_t *)});
    }
    purse->latest = page;
    return &page->counts[owner % PAGE_OWNERS];
}

static int compare_books(const page_key_t *a, const page_key_t *b)
{
    return a->day != b->day ? COMPARE(a->day, b->day)
                            : memcmp(a->category, b->category, sizeof(a->category));
}

static int compare_pages(const void *left, const void *right)
{
    const page_key_t *a = &(*(page_t *const *)left)->key;
    const page_key_t *b = &(*(page_t *const *)right)->key;
    const int order = compare_books(a, b);

    return order != 0 ? order : COMPARE(a->number, b->number);
}

static void take_page(void *arg, const str_t *cells, size_t)
{
    const purse_t *purse = arg;
    const page_key_t key = key_of(cell_u64(cells[0]), cells[1], cell_u64(cells[2]));
    page_t *page = lookup_get(&purse->pages, STR_OF(key));

    memcpy(page->counts, cells[3].ptr, MIN(cells[3].len, sizeof(page->counts)));
}

/* Trailing zeros are not stored. */
static sql_t rows_of(const purse_t *purse)
{
    page_t *const *pages = (page_t *const *)purse->list.ptr;
    sql_t rows = sql_new(&purse->task->arena);

    for (size_t i = 0; i < purse->pages.count; i++) {
        const str_t category = category_of(pages[i]);
        str_t counts = STR_OF(pages[i]->counts);

        while (counts.len > 0 && counts.ptr[counts.len - 1] == 0) {
            counts.len--;
        }
        sql_join(&rows, ",",
                 SQL("(?,?,?,?)", pages[i]->key.day, category, pages[i]->key.number, counts));
    }
    return rows;
}

/* A row that does not exist cannot be locked, so missing pages are made first, in key order. */
bool purse_lock(purse_t *purse)
{
    page_t **pages = (page_t **)purse->list.ptr;
    const size_t count = purse->pages.count;
    sql_t wanted = sql_new(&purse->task->arena);
    ids_t numbers = {};

    if (count == 0) {
        return true;
    }

    qsort(pages, count, sizeof(page_t *), compare_pages);
    for (size_t i = 0; i < count; i++) {
        ids_add(&purse->task->arena, &numbers, pages[i]->key.number);
        if (i + 1 == count || compare_books(&pages[i]->key, &pages[i + 1]->key) != 0) {
            const str_t category = category_of(pages[i]);

            sql_join(&wanted, " OR ",
                     SQL("(day = ? AND category = ? AND page IN (?))", pages[i]->key.day, category,
                         numbers));
            numbers.count = 0;
        }
    }

    const sql_t empty_rows = rows_of(purse);

    db_queue(purse->task, SQL("INSERT INTO push_charges (day, category, page, charges) VALUES ? "
                              "ON DUPLICATE KEY UPDATE day = day",
                              &empty_rows));
    return db_scan(purse->task, take_page, purse,
                   SQL("SELECT day, category, page, charges FROM push_charges "
                       "FORCE INDEX (PRIMARY) WHERE ? FOR UPDATE",
                       &wanted));
}

void purse_save(purse_t *purse)
{
    const sql_t rows = rows_of(purse);

    if (!sql_is_empty(&rows)) {
        db_queue(purse->task,
                 SQL("INSERT INTO push_charges (day, category, page, charges) VALUES ? "
                     "ON DUPLICATE KEY UPDATE charges = VALUES(charges)",
                     &rows));
    }
}

bool purse_prune(task_t *task, bool *more)
{
    uint64_t deleted = 0;
    const bool ok = db_exec(
        task, &deleted,
        SQL("DELETE FROM push_charges WHERE day < ? LIMIT ?", clock_now() / DAY - 1, PRUNE_BATCH));

    *more |= deleted == PRUNE_BATCH;
    return ok;
}
