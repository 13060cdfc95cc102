#include "push/settings.h"

#include "entity/entity.h"
#include "push/quiet.h"
#include "push/word.h"

push_settings_t push_settings;

static const setting_t settings[] = {
    {SETTING(push_settings_t, keep, DURATION), .fallback = "7d", .min = SECOND,
     .doc = "How long a finished push and its ledger are kept."},
    {SETTING(push_settings_t, quiet_hours, TEXT),
     .doc = "Quiet hours of users who set none, on their own clock, such as `22:00-08:00`."},
    {SETTING(push_settings_t, webhook_url, TEXT),
     .doc = "Where finished pushes and dead tokens are reported."},
    {SETTING(push_settings_t, webhook_secret, TEXT), .min = 16,
     .doc = "Signs those reports. It is required with `webhook_url`."},
    {SETTING(push_settings_t, webhook_ca_file, PATH),
     .doc = "Roots for the webhook's certificate, instead of the system's."},

    {SETTING(push_settings_t, on_item, FLAG), .fallback = "yes",
     .doc = "Pushes a new item to its author's followers and its show's members."},
    {SETTING(push_settings_t, on_live, FLAG), .fallback = "yes",
     .doc = "Pushes to the same people when an item goes live."},
    {SETTING(push_settings_t, on_comment, FLAG), .fallback = "yes",
     .doc = "Pushes a comment to the authors of the item and of the comment that it answers."},
    {SETTING(push_settings_t, on_follow, FLAG), .fallback = "yes",
     .doc = "Tells a user of a new follower."},
    {SETTING(push_settings_t, on_like, FLAG), .fallback = "yes",
     .doc = "Tells an author of a like."},
    {SETTING(push_settings_t, live_text, TEXT), .fallback = "Live now: {text}",
     .doc = "The body of a live alert. `{text}` is the item's title."},
    {SETTING(push_settings_t, comment_text, TEXT), .fallback = "Commented: {text}",
     .doc = "The body of a push about a comment. `{text}` is the comment."},
    {SETTING(push_settings_t, follow_text, TEXT), .fallback = "Started following you",
     .doc = "The body of a push about a new follower."},
    {SETTING(push_settings_t, like_text, TEXT), .fallback = "Liked {text}",
     .doc = "The body of a push about a like. `{text}` is the item's title."},

    {SETTING(push_settings_t, urgent_share, NUMBER), .fallback = "20", .max = 90,
     .doc = "The percentage of a provider's `quota` that only the urgent lane may use."},
    {SETTING(push_settings_t, slice_size, NUMBER), .fallback = "5000", .min = 10, .max = 20000,
     .doc = "Recipients that are claimed, charged and recorded together. A sender's memory, and "
            "what a crash can repeat, grow with it."},
    {SETTING(push_settings_t, feeders, NUMBER), .fallback = "2", .min = 1, .max = 8,
     .doc = "Threads that read recipients from the database, for each lane of a sender."},
    {SETTING(push_settings_t, lease, DURATION), .fallback = "10s", .min = SECOND,
     .doc = "How long the slices of a sender that died wait before another takes them."},
    {SETTING(push_settings_t, retry_delay, DURATION), .fallback = "1s", .min = 10 * MILLISECOND,
     .max = HOUR,
     .doc = "The wait before the first retry. It doubles each time, up to 256 times this."},
    {SETTING(push_settings_t, halt_time, DURATION), .fallback = "10s", .min = 100 * MILLISECOND,
     .max = HOUR,
     .doc = "How long a provider that refuses everything is halted before it is probed. It "
            "doubles each time, up to 32 times this."},
    {SETTING(push_settings_t, drain_time, DURATION), .fallback = "5s",
     .doc = "How long a sender that is told to stop waits for the vendors' answers."},
    {},
};

static bool check_push(task_t *task, const char *, void *values)
{
    const push_settings_t *push = values;
    const char *form =
        push->quiet_hours != nullptr ? quiet_check(str_from(push->quiet_hours)) : nullptr;

    if (form != nullptr) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "quiet_hours must be %s", form);
    }

    form = push->webhook_url != nullptr ? url_check(str_from(push->webhook_url)) : nullptr;
    if (form != nullptr) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "webhook_url must be %s", form);
    }
    return push->webhook_url == nullptr || push->webhook_secret != nullptr ||
           FAIL(task, PROBLEM_MISSING_FIELD, "webhook_url needs a webhook_secret");
}

const settings_section_t push_section = {
    .name = "push",
    .doc = "Automatic pushes, the ledger and the sender.",
    .values = &push_settings,
    .settings = settings,
    .check = check_push,
};

static settings_instance_t *categories;

static const setting_t category_settings[] = {
    {SETTING(category_t, daily_cap, NUMBER), .fallback = "0", .max = UINT8_MAX,
     .doc = "Pushes that one user gets a day; 0 for no limit."},
    {SETTING(category_t, host_interval, DURATION), .fallback = "0s",
     .doc = "The least time between two pushes to the followers of one user, or to one group."},
    {SETTING(category_t, quiet_hours, FLAG), .fallback = "yes",
     .doc = "Whether its pushes wait for the end of a user's quiet hours."},
    {SETTING(category_t, optional, FLAG), .fallback = "yes",
     .doc = "Whether a user can opt out of it."},
    {},
};

static bool check_category(task_t *task, const char *name, void *values)
{
    category_t *category = values;

    category->name = name;
    return (word_is_plain(str_from(name), "_-") && strlen(name) <= CATEGORY_MAX_NAME) ||
           FAIL(task, PROBLEM_INVALID_FIELD,
                "a category's name must be at most %d letters, digits, `_` or `-`",
                CATEGORY_MAX_NAME);
}

const settings_section_t category_section = {
    .name = "category",
    .doc = "A kind of push, with its limits. `transactional`, `campaign`, `update`, `social` and "
           "`live` always exist.",
    .instances = &categories,
    .size = sizeof(category_t),
    .settings = category_settings,
    .preset = "[category.transactional]\nquiet_hours = no\noptional = no\n"
              "[category.campaign]\ndaily_cap = 3\n"
              "[category.update]\ndaily_cap = 3\n"
              "[category.social]\ndaily_cap = 10\n"
              "[category.live]\nhost_interval = 1h\n",
    .check = check_category,
};

const category_t *category_find(str_t name)
{
    for (const settings_instance_t *each = categories; each != nullptr; each = each->next) {
        if (str_is(name, each->name)) {
            return each->values;
        }
    }
    return nullptr;
}

const category_t *category_at(size_t index)
{
    const settings_instance_t *each = categories;

    for (; each != nullptr && index > 0; index--) {
        each = each->next;
    }
    return each != nullptr ? each->values : nullptr;
}

const char *category_check(str_t name)
{
    return category_find(name) != nullptr ? nullptr : "a category that the settings have";
}
