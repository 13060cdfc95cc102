#include "push/audience/spec.h"

#include "entity/user_ref.h"
#include "http/input.h"
#include "push/audience/saved.h"
#include "push/audience/topic.h"
#include "push/device/device.h"
#include "push/word.h"

constexpr int MAX_LISTED = 100000;
constexpr int MAX_LISTED_AT_ONCE = 500000;

static const field_t fields[] = {
    {FIELD(audience_spec_t, users, TEXT), .flags = FIELD_LIST, .max_count = MAX_LISTED,
     .check = user_ref_check, .doc = "Ids, or `ext:` ids."},
    {FIELD(audience_spec_t, devices, TEXT), .flags = FIELD_LIST, .max_count = MAX_LISTED,
     .check = device_id_check},
    {FIELD(audience_spec_t, followers_of, TEXT), .check = user_ref_check,
     .doc = "A user's followers, except those who muted that user."},
    {FIELD(audience_spec_t, group, ID), .doc = "A group's members."},
    {FIELD(audience_spec_t, topic, TEXT), .check = word_name_check, .doc = "Its subscribers."},
    {FIELD(audience_spec_t, all, BOOL), .doc = "Every device, with or without a user."},
    {FIELD(audience_spec_t, saved, TEXT), .check = word_name_check,
     .doc = "A saved audience. The parts of `filter` replace the same parts of its own."},
    {FIELD(audience_spec_t, filter, OBJECT), .shape = &filter_shape},
    {},
};

const shape_t audience_spec_shape = {
    .name = "Audience", .size = sizeof(audience_spec_t), .parts = {fields}};

bool audience_spec_check(task_t *task, const char *field, const audience_spec_t *spec)
{
    const int kinds = spec->users.given + spec->devices.given + spec->followers_of.given +
                      spec->group.given + spec->topic.given + spec->all.flag + spec->saved.given;

    return kinds == 1 || FAIL_FIELD(task, PROBLEM_INVALID_FIELD, field,
                                    "%s must have exactly one of users, devices, followers_of, "
                                    "group, topic, saved and \"all\": true",
                                    field);
}

names_t audience_names_new(task_t *task)
{
    arena_t *arena = &task->arena;

    return (names_t){.task = task,
                     .users.arena = arena,
                     .devices.arena = arena,
                     .new_users.arena = arena,
                     .new_devices.arena = arena};
}

static void add_user(names_t *names, str_t ref)
{
    if (lookup_get(&names->users, ref) == nullptr) {
        buf_add(&names->new_users, STR_OF(ref));
    }
}

void audience_names_add(names_t *names, const audience_spec_t *spec)
{
    for (size_t i = 0; i < spec->users.count; i++) {
        add_user(names, spec->users.items[i].text);
    }
    if (spec->followers_of.given) {
        add_user(names, spec->followers_of.text);
    }
    for (size_t i = 0; i < spec->devices.count; i++) {
        const roster_entry_t entry = {.name = spec->devices.items[i].text};

        if (lookup_get(&names->devices, entry.name) == nullptr) {
            buf_add(&names->new_devices, STR_OF(entry));
        }
    }
}

static bool look_up_new(names_t *names)
{
    task_t *task = names->task;
    const str_t *refs = (const str_t *)names->new_users.ptr;
    const size_t user_count = names->new_users.len / sizeof(*refs);
    roster_entry_t *devices = (roster_entry_t *)names->new_devices.ptr;
    const size_t device_count = names->new_devices.len / sizeof(*devices);
    uint64_t *users = ARENA_NEW(&task->arena, uint64_t, user_count);

    if (!user_ref_resolve_all(task, refs, user_count, users) ||
        !audience_find_owners(task, devices, device_count)) {
        return false;
    }
    for (size_t i = 0; i < user_count; i++) {
        lookup_put(&names->users, refs[i], &users[i]);
    }
    for (size_t i = 0; i < device_count; i++) {
        lookup_put(&names->devices, devices[i].name, &devices[i].owner);
    }
    names->new_users = names->new_devices = (buf_t){.arena = &task->arena};
    return true;
}

static audience_t from_list(const names_t *names, const audience_spec_t *spec, unknown_t *unknown)
{
    const bool of_users = spec->users.given;
    const value_t *list = of_users ? &spec->users : &spec->devices;
    roster_entry_t *entries = ARENA_NEW(&names->task->arena, roster_entry_t, list->count);
    size_t known = 0;

    unknown->at = ARENA_NEW(&names->task->arena, str_t, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const str_t name = list->items[i].text;
        const uint64_t *owner = lookup_get(of_users ? &names->users : &names->devices, name);

        if (*owner == 0) {
            unknown->at[unknown->count++] = name;
        } else {
            entries[known++] = of_users
                                   ? (roster_entry_t){.owner = *owner}
                                   : (roster_entry_t){*owner, (uint32_t)roster_hash(name), name};
        }
    }
    return audience_of_entries(of_users ? AUDIENCE_USERS : AUDIENCE_DEVICES, entries, known);
}

static bool refuse_unknown(task_t *task, const char *field, const char *member)
{
    const char *name = str_printf(&task->arena, "%s.%s", field, member).ptr;

    return FAIL_FIELD(task, PROBLEM_NOT_FOUND, name, "%s names nothing that exists", name);
}

static bool find_source(const names_t *names, const char *field, const audience_spec_t *spec,
                        audience_t *audience)
{
    task_t *task = names->task;

    if (spec->followers_of.given) {
        const uint64_t *user = lookup_get(&names->users, spec->followers_of.text);

        *audience = (audience_t){.kind = AUDIENCE_FOLLOWERS, .source = *user, .actor = *user};
        return *user != 0 || refuse_unknown(task, field, "followers_of");
    }
    if (spec->group.given) {
        *audience = (audience_t){.kind = AUDIENCE_GROUP};
        return db_select_number(task, &audience->source,
                                SQL("SELECT id FROM user_groups WHERE id = ? AND deleted = 0",
                                    spec->group.id)) &&
               (audience->source != 0 || refuse_unknown(task, field, "group"));
    }

    *audience = spec->topic.given ? (audience_t){.kind = AUDIENCE_TOPIC,
                                                 .source = topic_key(spec->topic.text),
                                                 .topic = spec->topic.text}
                                  : (audience_t){.kind = AUDIENCE_ALL};
    return true;
}

static const audience_spec_t *expand_saved(task_t *task, const char *field, str_t name)
{
    saved_audience_t saved;

    if (audience_load(task, name, &saved)) {
        return input_from_json(task, &audience_spec_shape, saved.definition);
    }
    if (task->problem.kind == PROBLEM_NOT_FOUND) {
        refuse_unknown(task, field, "saved");
    }
    return nullptr;
}

bool audience_from_names(names_t *names, const char *field, const audience_spec_t *spec,
                         audience_t *audience, unknown_t *unknown)
{
    task_t *task = names->task;
    const filter_t *filter = spec->filter.object;

    *unknown = (unknown_t){};
    if (!audience_spec_check(task, field, spec)) {
        return false;
    }
    if (spec->saved.given) {
        spec = expand_saved(task, field, spec->saved.text);
        if (spec == nullptr) {
            return false;
        }
        filter = filter_merge(&task->arena, spec->filter.object, filter);
        audience_names_add(names, spec);
    }

    names->listed += spec->users.count + spec->devices.count;
    if (names->listed > MAX_LISTED_AT_ONCE) {
        return FAIL_FIELD(task, PROBLEM_INVALID_FIELD, field,
                          "one request can list at most %d users and devices", MAX_LISTED_AT_ONCE);
    }
    if (!look_up_new(names)) {
        return false;
    }

    if (spec->users.given || spec->devices.given) {
        *audience = from_list(names, spec, unknown);
    } else if (!find_source(names, field, spec, audience)) {
        return false;
    }
    audience->filter = filter;
    return true;
}

bool audience_from_spec(task_t *task, const char *field, const audience_spec_t *spec,
                        audience_t *audience, unknown_t *unknown)
{
    names_t names = audience_names_new(task);

    audience_names_add(&names, spec);
    return audience_from_names(&names, field, spec, audience, unknown);
}
