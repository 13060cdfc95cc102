#include "push/preference.h"

#include "base/emit.h"
#include "base/text.h"
#include "push/quiet.h"
#include "push/settings.h"
#include "push/word.h"
#include "store/txn.h"

constexpr int MAX_CATEGORIES = 60; /* that fit the column */

const shape_t preference_change_shape = {
    .size = sizeof(preference_change_t),
    .parts = {(const field_t[]){
        {FIELD(preference_change_t, categories, BOOL), .flags = FIELD_MAP,
         .max_count = MAX_CATEGORIES, .doc = "False opts out of a category, and true back in."},
        {FIELD(preference_change_t, quiet_hours, TEXT), .flags = FIELD_NULLABLE,
         .check = quiet_check,
         .doc = "Such as `22:00-08:00`, on the clock of the user's latest bound device; `none`; "
                "or null for the deployment's."},
        {},
    }},
};

const shape_t preference_shape = {
    .name = "PushPreferences",
    .parts = {(const field_t[]){
        {FIELD_NAMED("categories", BOOL), .flags = FIELD_MAP,
         .doc = "Each category that a user can opt out of, and whether it is wanted."},
        {FIELD_NAMED("quiet_hours", TEXT), .flags = FIELD_NULLABLE, .doc = "The user's own."},
        {FIELD_NAMED("default_quiet_hours", TEXT), .flags = FIELD_NULLABLE},
        {},
    }},
};

bool preference_load(task_t *task, uint64_t user, preference_t *preference)
{
    rows_t rows;
    const bool ok = db_select(
        task, &rows,
        SQL("SELECT opt_outs, quiet_hours FROM push_preferences WHERE user_id = ?", user));

    *preference = rows.count > 0 ? (preference_t){rows.cells[0], rows.cells[1]} : (preference_t){};
    return ok;
}

static bool check_categories(task_t *task, const value_t *categories)
{
    for (size_t i = 0; i < categories->count; i++) {
        const str_t name = text_truncate(categories->items[i].key, CATEGORY_MAX_NAME + 1);
        const category_t *category = category_find(name);

        if (category == nullptr || !category->optional) {
            return FAIL_FIELD(task, PROBLEM_INVALID_FIELD, "categories",
                              "%.*s is no category that a user can opt out of", STR_ARG(name));
        }
    }
    return true;
}

static bool wants(const preference_t *preference, const value_t *changes, str_t category)
{
    for (size_t i = 0; i < changes->count; i++) {
        if (str_equal(changes->items[i].key, category)) {
            return changes->items[i].flag;
        }
    }
    return !word_set_has(preference->opt_outs, category);
}

typedef struct {
    uint64_t user;
    const preference_change_t *change;
    preference_t *preference;
} edit_t;

static bool apply(task_t *task, void *arg)
{
    const edit_t *edit = arg;
    preference_t *preference = edit->preference;
    buf_t opt_outs = {.arena = &task->arena};
    const category_t *category = nullptr;

    db_queue(task, SQL("INSERT INTO push_preferences (user_id) VALUES (?) "
                       "ON DUPLICATE KEY UPDATE user_id = user_id",
                       edit->user));
    if (!preference_load(task, edit->user, preference)) {
        return false;
    }

    for (size_t i = 0; (category = category_at(i)) != nullptr; i++) {
        if (!wants(preference, &edit->change->categories, str_from(category->name))) {
            word_set_add(&opt_outs, str_from(category->name));
        }
    }
    preference->opt_outs = buf_str(&opt_outs);
    if (edit->change->quiet_hours.given) {
        preference->quiet_hours = edit->change->quiet_hours.text;
    }
    db_queue(task,
             SQL("UPDATE push_preferences SET opt_outs = ?, quiet_hours = ? WHERE user_id = ?",
                 preference->opt_outs, preference->quiet_hours, edit->user));
    return true;
}

bool preference_change(task_t *task, uint64_t user, const preference_change_t *change,
                       preference_t *preference)
{
    return check_categories(task, &change->categories) &&
           txn_run(task, apply, &(edit_t){user, change, preference});
}

bool preference_forget_user(task_t *task, uint64_t user)
{
    return db_exec(task, nullptr, SQL("DELETE FROM push_preferences WHERE user_id = ?", user));
}

void preference_emit(buf_t *out, const char *key, const preference_t *preference)
{
    const category_t *category = nullptr;

    emit_open(out, key, '{');
    emit_open(out, "categories", '{');
    for (size_t i = 0; (category = category_at(i)) != nullptr; i++) {
        if (category->optional) {
            emit_data_key(out, str_from(category->name));
            emit_bool(out, nullptr, !word_set_has(preference->opt_outs, str_from(category->name)));
        }
    }
    emit_close(out, '}');
    emit_str_or_null(out, "quiet_hours", preference->quiet_hours);
    emit_str_or_null(out, "default_quiet_hours", str_from(push_settings.quiet_hours));
    emit_close(out, '}');
}
