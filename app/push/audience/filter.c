#include "push/audience/filter.h"

#include "push/device/trait.h"
#include "push/values.h"
#include "push/word.h"
#include "push/zone.h"

constexpr int MAX_CHOICES = 200;
constexpr int MAX_DAYS = 36500;

typedef struct {
    value_t eq;
    value_t ne;
    value_t gt;
    value_t gte;
    value_t lt;
    value_t lte;
} version_range_t;

#define VERSION(member) FIELD(version_range_t, member, TEXT), .check = trait_version_check

static const shape_t version_shape = {
    .name = "VersionRange",
    .size = sizeof(version_range_t),
    .parts = {(const field_t[]){{VERSION(eq)},
                                {VERSION(ne)},
                                {VERSION(gt)},
                                {VERSION(gte)},
                                {VERSION(lt)},
                                {VERSION(lte)},
                                {}}},
};

typedef struct {
    value_t after;
    value_t before;
    value_t within_days;
    value_t not_within_days;
} last_seen_t;

static const shape_t last_seen_shape = {
    .size = sizeof(last_seen_t),
    .parts = {(const field_t[]){
        {FIELD(last_seen_t, after, TIME)},
        {FIELD(last_seen_t, before, TIME)},
        {FIELD(last_seen_t, within_days, INT), .min = 1, .max = MAX_DAYS},
        {FIELD(last_seen_t, not_within_days, INT), .min = 1, .max = MAX_DAYS},
        {},
    }},
};

typedef struct {
    value_t any;
    value_t all;
    value_t none;
} tag_rule_t;

#define ONE_OF(owner, member) \
    FIELD(owner, member, TEXT), .flags = FIELD_LIST, .max_count = MAX_CHOICES

static const shape_t tag_shape = {
    .size = sizeof(tag_rule_t),
    .parts = {(const field_t[]){
        {ONE_OF(tag_rule_t, any), .check = trait_tag_check},
        {ONE_OF(tag_rule_t, all), .check = trait_tag_check},
        {ONE_OF(tag_rule_t, none), .check = trait_tag_check},
        {},
    }},
};

static const field_t fields[FILTER_PARTS + 1] = {
    {ONE_OF(filter_t, platform), .check = trait_platform_check},
    {ONE_OF(filter_t, provider), .check = word_name_check},
    {FIELD(filter_t, app_version, OBJECT), .shape = &version_shape,
     .doc =
         "Compared part by part. A device whose version is missing or no version never matches."},
    {FIELD(filter_t, os_version, OBJECT), .shape = &version_shape},
    {ONE_OF(filter_t, locale), .check = trait_locale_check, .doc = "`zh` also matches `zh-CN`."},
    {ONE_OF(filter_t, timezone), .check = zone_check},
    {FIELD(filter_t, last_seen, OBJECT), .shape = &last_seen_shape,
     .doc = "The device's latest bind. Days count back from the push's due time."},
    {FIELD(filter_t, tags, OBJECT), .shape = &tag_shape},
};

const shape_t filter_shape = {.name = "Filter", .size = sizeof(filter_t), .parts = {fields}};

static void require_one_of(sql_t *sql, const char *column, const value_t *list, bool any_case)
{
    sql_t choices = sql_new(sql->text.arena);

    sql_add(&choices, SQL("NULL"));
    for (size_t i = 0; i < list->count; i++) {
        const str_t text = list->items[i].text;
        const str_t choice = any_case ? word_lower(sql->text.arena, text) : text;

        sql_add(&choices, SQL(",?", choice));
    }
    sql_add(sql, SQL("d.? IN (?)", sql_raw(column), &choices));
}

static void require_version(sql_t *sql, const char *column, const version_range_t *range)
{
    static const char *const operators[] = {"=", "<>", ">", ">=", "<", "<="}; /* as the fields */

    sql_add(sql, SQL("d.?_key IS NOT NULL", sql_raw(column)));
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        const value_t *bound = field_value(shape_field(&version_shape, i), range);

        if (bound->given) {
            const str_t key = trait_version_key(sql->text.arena, bound->text);

            sql_add(sql, SQL(" AND d.?_key ? ?", sql_raw(column), sql_raw(operators[i]), key));
        }
    }
}

static void require_locale(sql_t *sql, const value_t *list)
{
    arena_t *arena = sql->text.arena;

    sql_add(sql, SQL("(FALSE"));
    for (size_t i = 0; i < list->count; i++) {
        const str_t locale = trait_locale(arena, list->items[i].text);
        const str_t narrower = str_printf(arena, "%.*s-%%", STR_ARG(locale));

        sql_add(sql, SQL(" OR d.locale = ? OR d.locale LIKE ?", locale, narrower));
    }
    sql_add(sql, SQL(")"));
}

static void require_last_seen(sql_t *sql, const last_seen_t *seen, usec_t now)
{
    usec_t from = seen->after.time;
    usec_t until = seen->before.given ? seen->before.time : INT64_MAX;

    if (seen->within_days.given) {
        from = MAX(from, now - seen->within_days.number * DAY);
    }
    if (seen->not_within_days.given) {
        until = MIN(until, now - seen->not_within_days.number * DAY);
    }
    sql_add(sql, SQL("d.bound_at >= ? AND d.bound_at < ?", from, until));
}

static void add_tag_tests(sql_t *sql, const value_t *list, const char *joint)
{
    for (size_t i = 0; i < list->count; i++) {
        const str_t tag = str_printf(sql->text.arena, ",%.*s,", STR_ARG(list->items[i].text));

        sql_add(sql, SQL(" ? LOCATE(?, d.tags) > 0", sql_raw(joint), tag));
    }
}

static void require_tags(sql_t *sql, const tag_rule_t *rule)
{
    sql_add(sql, SQL("(?", !rule->any.given));
    add_tag_tests(sql, &rule->any, "OR");
    sql_add(sql, SQL(")"));
    add_tag_tests(sql, &rule->all, "AND");
    add_tag_tests(sql, &rule->none, "AND NOT");
}

sql_t filter_part_sql(arena_t *arena, const filter_t *filter, size_t part, usec_t now)
{
    const field_t *field = &fields[part];
    const value_t *value = filter != nullptr ? field_value(field, filter) : nullptr;
    sql_t sql = sql_new(arena);

    if (value == nullptr || !value->given) {
        return sql;
    }
    if (field->shape == &version_shape) {
        require_version(&sql, field->name, value->object);
    } else if (field->shape == &last_seen_shape) {
        require_last_seen(&sql, value->object, now);
    } else if (field->shape == &tag_shape) {
        require_tags(&sql, value->object);
    } else if (value == &filter->locale) {
        require_locale(&sql, value);
    } else {
        require_one_of(&sql, field->name, value, value == &filter->platform);
    }
    return sql;
}

sql_t filter_sql(arena_t *arena, const filter_t *filter, usec_t now)
{
    sql_t all = sql_new(arena);

    sql_add(&all, SQL("TRUE"));
    for (size_t part = 0; part < FILTER_PARTS; part++) {
        const sql_t condition = filter_part_sql(arena, filter, part, now);

        if (!sql_is_empty(&condition)) {
            sql_add(&all, SQL(" AND ?", &condition));
        }
    }
    return all;
}

const filter_t *filter_merge(arena_t *arena, const filter_t *under, const filter_t *over)
{
    if (under == nullptr || over == nullptr) {
        return under != nullptr ? under : over;
    }

    filter_t *merged = arena_copy(arena, under, sizeof(*under));

    for (const field_t *field = fields; field->name != nullptr; field++) {
        if (field_value(field, over)->given) {
            *(value_t *)((char *)merged + field->offset) = *field_value(field, over);
        }
    }
    return merged;
}

str_t filter_json(arena_t *arena, const filter_t *filter)
{
    buf_t out = {.arena = arena};

    if (filter != nullptr) {
        values_emit(&out, nullptr, &filter_shape, filter);
    }
    return buf_str(&out);
}
