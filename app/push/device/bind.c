#include "push/device/bind.h"

#include "push/device/desk.h"
#include "push/device/trait.h"
#include "push/provider/provider.h"
#include "push/word.h"
#include "push/zone.h"
#include "store/combiner.h"

/* A stated time of binding may be this far ahead of our clock. */
constexpr usec_t CLOCK_SLACK = 5 * MINUTE;

constexpr int MAX_VERSION = 64; /* characters */
constexpr int MAX_RACES = 5;

static const char *provider_check(str_t name)
{
    return provider_find(name) != nullptr ? nullptr : "a provider that the settings have";
}

#define TRAIT(member) FIELD(device_values_t, member, TEXT), .flags = FIELD_NULLABLE

const field_t device_value_fields[] = {
    {TRAIT(provider), .check = provider_check, .doc = "The name of a `[provider.NAME]` section."},
    {FIELD(device_values_t, token, TEXT), .flags = FIELD_NULLABLE | FIELD_SECRET,
     .max = PROVIDER_MAX_TOKEN, .doc = "The vendor's token. It leaves any device that had it."},
    {FIELD(device_values_t, push_enabled, BOOL),
     .doc = "Whether the user allows pushes; true at first. If not, no token is needed."},
    {TRAIT(platform), .check = trait_platform_check, .doc = "Such as `ios`; kept in lower case."},
    {TRAIT(app_version), .max = MAX_VERSION, .doc = "Such as `6.3.1`."},
    {TRAIT(os_version), .max = MAX_VERSION, .doc = "Such as `17.4`."},
    {TRAIT(locale), .check = trait_locale_check, .doc = "Chooses the translation of a message."},
    {TRAIT(timezone), .check = zone_check,
     .doc = "Such as `Asia/Shanghai`, for daily caps, quiet hours and local times."},
    {FIELD(device_values_t, tags, TEXT), .flags = FIELD_NULLABLE | FIELD_LIST,
     .max_count = TRAIT_MAX_TAGS, .check = trait_tag_check,
     .doc = "Any labels, for filters. They replace the earlier ones."},
    {FIELD(device_values_t, bound_at, TIME),
     .doc = "For a server that relays a bind: when it happened. It never replaces a later one."},
    {},
};

bool device_accepts_proof(arena_t *arena, const device_t *device, const device_proof_t *proof)
{
    const provider_t *provider = provider_find(device->provider);
    str_t token = proof->token;

    if (proof->viewer.key != 0 || (device->user != 0 && device->user == proof->viewer.user)) {
        return true;
    }
    if (token.len > 0 &&
        (provider == nullptr || provider_normalize_token(arena, provider, &token) == nullptr) &&
        crypto_equal(token, device->token)) {
        return true;
    }
    return proof->secret.len > 0 && crypto_equal(proof->secret, device_secret(arena, device));
}

static bool refuse(bind_t *bind, problem_kind_t kind, const char *field, const char *reason)
{
    bind->fault.kind = kind;
    bind->fault.field = field;
    bind->fault.reason = reason;
    return false;
}

/* The provider and token that the device would have. Returns null, or what is wrong with it. */
static const char *settle_token(const desk_t *desk, const bind_t *bind, str_t *name, str_t *token)
{
    const device_values_t *values = bind->values;
    const desk_device_t *known = desk_find(desk, bind->id);
    const device_t *old = known != nullptr ? &known->now : &(const device_t){};
    arena_t *arena = &desk->task->arena;

    *name = values->provider.given ? values->provider.text : old->provider;
    *token = values->token.given ? values->token.text : old->token;

    const provider_t *provider = provider_find(*name);

    if (!values->token.given && token->len > 0 && !str_equal(*name, old->provider)) {
        return "is required when the provider changes";
    }
    if (!values->token.given || token->len == 0) {
        return nullptr;
    }
    if (provider == nullptr) {
        return "needs a provider";
    }

    const char *form = provider_normalize_token(arena, provider, token);

    return form != nullptr ? str_printf(arena, "must be %s", form).ptr : nullptr;
}

static bool load_concerned(desk_t *desk, const bind_t *binds, size_t count)
{
    arena_t *arena = &desk->task->arena;
    sql_t ids = sql_new(arena);
    sql_t keys = sql_new(arena);

    for (size_t i = 0; i < count; i++) {
        sql_join(&ids, ",", SQL("?", binds[i].id));
    }
    if (!desk_load(desk, SQL("device_id IN (?)", &ids))) {
        return false;
    }

    for (size_t i = 0; i < count; i++) {
        str_t provider;
        str_t token;

        settle_token(desk, &binds[i], &provider, &token);
        if (token.len > 0 && desk_find_token(desk, token) == nullptr) {
            const str_t key = device_token_key(arena, token);

            sql_join(&keys, ",", SQL("?", key));
        }
    }
    return sql_is_empty(&keys) || desk_load(desk, SQL("token_key IN (?)", &keys));
}

static bool joins_as_client(const desk_t *desk, const bind_t *bind)
{
    const desk_device_t *known = desk_find(desk, bind->id);

    return bind->proof != nullptr && bind->proof->viewer.key == 0 && bind->user.id != 0 &&
           (known == nullptr || known->now.user != bind->user.id);
}

/* A slice never splits a user's devices, so their number bounds a sender's memory. */
static bool find_full_users(const desk_t *desk, const bind_t *binds, size_t count, ids_t *full)
{
    ids_t users = {};

    for (size_t i = 0; i < count; i++) {
        if (joins_as_client(desk, &binds[i])) {
            ids_add(&desk->task->arena, &users, binds[i].user.id);
        }
    }
    return users.count == 0 ||
           db_select_ids(desk->task, full,
                         SQL("SELECT owner FROM devices FORCE INDEX (PRIMARY) WHERE owner IN (?) "
                             "GROUP BY owner HAVING COUNT(*) >= ? ORDER BY owner",
                             users, DEVICE_MAX_A_USER));
}

static bool check_rules(const desk_t *desk, bind_t *bind, const desk_device_t *known, str_t token,
                        const char *wrong)
{
    const value_t *enabled = &bind->values->push_enabled;
    const value_t *bound_at = &bind->values->bound_at;
    const bool known_tokenless =
        bind->proof == nullptr && bind->values->token.null; /* an export's row */

    if (known != nullptr && bind->proof != nullptr &&
        !device_accepts_proof(&desk->task->arena, &known->now, bind->proof)) {
        return refuse(bind, PROBLEM_FORBIDDEN, "secret",
                      "or current token of the device, or its user's credential, is required");
    }
    if (wrong != nullptr) {
        return refuse(bind, PROBLEM_INVALID_FIELD, "token", wrong);
    }
    if (token.len == 0 && !known_tokenless &&
        (value_is_set(enabled) ? enabled->flag : known == nullptr)) {
        return refuse(bind, PROBLEM_MISSING_FIELD, "token", "is required unless push is off");
    }
    if (value_is_set(bound_at) && bound_at->time > desk->now + CLOCK_SLACK) {
        return refuse(bind, PROBLEM_INVALID_FIELD, "bound_at", "must not be in the future");
    }
    return true;
}

static void set_text(desk_device_t *device, str_t *member, const value_t *value, str_t text)
{
    if (value->given && !str_equal(*member, text)) {
        *member = text;
        device->changed = true;
    }
}

static void set_traits(arena_t *arena, desk_device_t *device, const bind_t *bind)
{
    const device_values_t *values = bind->values;
    device_t *now = &device->now;

    set_text(device, &now->provider, &values->provider, values->provider.text);
    set_text(device, &now->platform, &values->platform, word_lower(arena, values->platform.text));
    set_text(device, &now->app_version, &values->app_version, values->app_version.text);
    set_text(device, &now->os_version, &values->os_version, values->os_version.text);
    set_text(device, &now->locale, &values->locale, trait_locale(arena, values->locale.text));
    set_text(device, &now->timezone, &values->timezone, values->timezone.text);
    set_text(device, &now->tags, &values->tags, word_set_of(arena, &values->tags));
    if (value_is_set(&values->push_enabled) && now->push_enabled != values->push_enabled.flag) {
        now->push_enabled = values->push_enabled.flag;
        device->changed = true;
    }
}

/* The secret may be in the hands of an earlier user. Only the token proves who has the phone. */
static bool may_be_earlier_user(const device_t *device, const bind_t *bind)
{
    const device_proof_t *proof = bind->proof;

    return proof != nullptr && proof->viewer.key == 0 && proof->viewer.user != device->user &&
           device->owned_at != device->created_at;
}

/* What the caller is told. */
static device_t shown(const device_t *device, const bind_t *bind)
{
    device_t copy = *device;

    if (device->user != 0 && may_be_earlier_user(device, bind) && bind->proof->token.len == 0) {
        copy.user = 0;
        copy.token = copy.locale = copy.timezone = copy.tags = STR("");
    }
    return copy;
}

static void change(desk_t *desk, desk_device_t *device, const bind_t *bind, str_t token, usec_t at)
{
    device_t *now = &device->now;

    if (!bind->user.given && may_be_earlier_user(now, bind) && !str_equal(token, now->token)) {
        desk_set_user(desk, device, 0);
    }
    set_traits(&desk->task->arena, device, bind);
    desk_set_token(desk, device, token);
    if (bind->user.given) {
        desk_set_user(desk, device, bind->user.id);
    }
    if (bind->proof != nullptr && now->user != 0 && now->user == bind->proof->viewer.user) {
        now->session = bind->proof->viewer.session;
    }
    if (now->token_state == TOKEN_DEAD && at > now->token_lost_at) {
        now->token_state = TOKEN_LIVE;
        now->token_lost_at = 0;
    }
    device->changed |= now->bound_at != at;
    now->bound_at = at;
}

static bool is_later(const desk_device_t *device, usec_t time)
{
    return device != nullptr && device->now.bound_at > time;
}

/*
 * Whether an imported row is its device's newest, but a later bind has taken its token. That bind
 * may have gone on to another token since, so a device that lost one after this very row stays
 * without. A loss in this import came before the row, which then only shares its time with another.
 */
static bool was_overtaken(const desk_t *desk, const desk_device_t *device, const bind_t *bind,
                          str_t token, usec_t at)
{
    return device != nullptr && !is_later(device, at) &&
           (is_later(desk_find_token(desk, token), at) ||
            (device->now.token_state == TOKEN_MOVED && device->now.bound_at == at && at != 0 &&
             device->now.token_lost_at < bind->import_began));
}

static void apply(desk_t *desk, bind_t *bind, ids_t full_users)
{
    const value_t *stated = &bind->values->bound_at;
    const bool live = bind->proof != nullptr && !value_is_set(stated);
    const usec_t at = live ? desk->now : stated->time;
    desk_device_t *device = desk_find(desk, bind->id);
    str_t provider;
    str_t token;
    const char *wrong = settle_token(desk, bind, &provider, &token);

    bind->fault.kind = PROBLEM_NONE;
    bind->created = false;
    if (!check_rules(desk, bind, device, token, wrong)) {
        return;
    }
    if (ids_contain(full_users, bind->user.id) && joins_as_client(desk, bind)) {
        refuse(bind, PROBLEM_LIMIT_REACHED, "user", "has too many devices");
        return;
    }

    if (bind->proof == nullptr && was_overtaken(desk, device, bind, token, at)) {
        desk_lose_token(desk, device);
        change(desk, device, bind, STR(""), at);
    } else if (live || !(is_later(device, at) || is_later(desk_find_token(desk, token), at))) {
        bind->created = device == nullptr;
        device = device != nullptr ? device : desk_add(desk, bind->id);
        change(desk, device, bind, token, at);
    }
    bind->device = device != nullptr ? shown(&device->now, bind) : (device_t){};
}

typedef struct {
    bind_t *binds;
    size_t count;
} binds_t;

static bool apply_all(task_t *task, void *arg)
{
    const binds_t *all = arg;
    desk_t desk = desk_open(task);
    ids_t full_users = {};

    if (!load_concerned(&desk, all->binds, all->count) ||
        !find_full_users(&desk, all->binds, all->count, &full_users)) {
        return false;
    }
    for (size_t i = 0; i < all->count; i++) {
        apply(&desk, &all->binds[i], full_users);
    }
    return desk_save(&desk);
}

/* Rows that do not exist cannot be locked. The loser of a race finds them at its next attempt. */
static bool lost_a_race(task_t *task, unsigned *races)
{
    return ++*races < MAX_RACES && task_excuse(task, PROBLEM_TAKEN);
}

bool device_bind_all(task_t *task, bind_t *binds, size_t count)
{
    for (unsigned races = 0; count > 0 && !txn_run(task, apply_all, &(binds_t){binds, count});) {
        if (!lost_a_race(task, &races)) {
            return false;
        }
    }
    return true;
}

/* A bind in a shared transaction, whose leader's arena is gone by the time the result is read. */
typedef struct {
    bind_t *bind;
    arena_t texts;
} shared_bind_t;

static void copy_texts(arena_t *arena, bind_t *bind)
{
    device_t *device = &bind->device;
    str_t *texts[] = {&device->id,       &device->provider,    &device->token,
                      &device->platform, &device->app_version, &device->os_version,
                      &device->locale,   &device->timezone,    &device->tags};

    bind->fault.reason = str_copy(arena, str_from(bind->fault.reason)).ptr;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        *texts[i] = str_copy(arena, *texts[i]);
    }
}

static bool apply_shared(task_t *task, void *const *writes, size_t count)
{
    bind_t *binds = ARENA_NEW(&task->arena, bind_t, count);

    for (size_t i = 0; i < count; i++) {
        binds[i] = *((const shared_bind_t *)writes[i])->bind;
    }
    if (!apply_all(task, &(binds_t){binds, count})) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        shared_bind_t *shared = writes[i];

        *shared->bind = binds[i];
        copy_texts(&shared->texts, shared->bind);
    }
    return true;
}

bool device_bind(task_t *task, bind_t *bind)
{
    static combiner_t combiner = COMBINER(.body = apply_shared);
    shared_bind_t shared = {.bind = bind};
    unsigned races = 0;
    bool ok = false;

    do {
        ok = combiner_run(task, &combiner, &shared);
    } while (!ok && lost_a_race(task, &races));
    copy_texts(&task->arena, bind);
    arena_free(&shared.texts);

    return ok && (bind->fault.kind == PROBLEM_NONE ||
                  FAIL_FIELD(task, bind->fault.kind, bind->fault.field, "%s %s", bind->fault.field,
                             bind->fault.reason));
}
