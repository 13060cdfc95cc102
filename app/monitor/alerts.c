#include "monitor/alerts.h"

#include <fnmatch.h>

#include "base/text.h"

/*
 * An alert that fires again within this time of its end has relapsed. Each relapse doubles how long
 * it must stay good, up to this time, so one that flaps soon just keeps firing.
 */
constexpr usec_t FLAP_WINDOW = 10 * MINUTE;

constexpr int MAX_RELAPSES = 10;

static bool is_bad(const alert_rule_t *rule, const reading_t *reading)
{
    return rule->enabled && reading->figure == rule->figure &&
           (rule->subject == nullptr || fnmatch(rule->subject, reading->subject, 0) == 0) &&
           ((rule->above >= 0 && reading->value > (double)rule->above) ||
            (rule->below >= 0 && reading->value < (double)rule->below));
}

/* Finds or starts the alert. With every place taken, one that is only remembered gives way. */
static alert_t *alert_for(alerts_t *state, const char *name, const char *full_subject)
{
    const str_t subject = text_truncate(str_from(full_subject), ALERT_SUBJECT_SIZE - 1);
    alert_t *spare = nullptr;

    for (alert_t *alert = state->alerts; alert < state->alerts + MAX_ALERTS; alert++) {
        if (strcmp(alert->notice.name, name) == 0 && str_is(subject, alert->notice.subject)) {
            return alert;
        }
        if (!alert->firing && alert->bad_from == 0 &&
            (spare == nullptr || alert->told_at < spare->told_at)) {
            spare = alert;
        }
    }
    if (spare != nullptr) {
        *spare = (alert_t){};
        memcpy(spare->notice.name, name, strnlen(name, ALERT_NAME_SIZE - 1));
        memcpy(spare->notice.subject, subject.ptr, subject.len);
    }
    return spare;
}

static void tell(alerts_t *state, alert_t *alert, moment_t now)
{
    state->notices[state->notice_count++ % MAX_NOTICES] = alert->notice;
    alert->told_at = now.steady;
}

static void fire(alerts_t *state, alert_t *alert, moment_t now)
{
    const bool relapse = alert->told_at != 0 && now.steady - alert->told_at < FLAP_WINDOW;

    alert->relapses = relapse ? MIN(alert->relapses + 1, MAX_RELAPSES) : 0;
    alert->firing = true;
    alert->notice.since = now.of_day;
    alert->notice.ended_at = 0;
    tell(state, alert, now);
}

static void judge_bad(alerts_t *state, const settings_instance_t *instance,
                      const reading_t *reading, moment_t now)
{
    const alert_rule_t *rule = instance->values;
    alert_t *alert = alert_for(state, instance->name, reading->subject);

    if (alert == nullptr) {
        return;
    }

    alert->notice.figure = rule->figure;
    alert->notice.severity = rule->severity;
    alert->notice.value = reading->value;
    alert->bad_from = alert->bad_from != 0 ? alert->bad_from : now.steady;
    alert->bad_at = now.steady;

    if (!alert->firing && now.steady - alert->bad_from >= rule->fire_after) {
        fire(state, alert, now);
    } else if (alert->firing && rule->repeat != 0 && now.steady - alert->told_at >= rule->repeat) {
        tell(state, alert, now);
    }
}

/* An alert whose rule is gone from the settings ends at once. */
static usec_t calm_needed(const settings_instance_t *rules, const alert_t *alert)
{
    while (rules != nullptr && strcmp(rules->name, alert->notice.name) != 0) {
        rules = rules->next;
    }
    if (rules == nullptr) {
        return 0;
    }

    const usec_t usual = ((const alert_rule_t *)rules->values)->recover_after;

    return MAX(usual, MIN(usual << alert->relapses, FLAP_WINDOW));
}

static void judge_good(alerts_t *state, const settings_instance_t *rules, alert_t *alert,
                       moment_t now)
{
    alert->bad_from = 0;
    if (alert->firing && now.steady - alert->bad_at >= calm_needed(rules, alert)) {
        alert->firing = false;
        alert->notice.ended_at = now.of_day;
        tell(state, alert, now);
    }
}

void alerts_judge(alerts_t *state, const settings_instance_t *rules, readings_t readings,
                  moment_t now)
{
    for (const settings_instance_t *rule = rules; rule != nullptr; rule = rule->next) {
        for (size_t i = 0; i < readings.count; i++) {
            if (is_bad(rule->values, &readings.at[i])) {
                judge_bad(state, rule, &readings.at[i], now);
            }
        }
    }
    for (alert_t *alert = state->alerts; alert < state->alerts + MAX_ALERTS; alert++) {
        if (alert->bad_at != now.steady) {
            judge_good(state, rules, alert, now);
        }
    }
}

str_t notice_message(arena_t *arena, const notice_t *notice)
{
    buf_t message = {.arena = arena};

    figure_describe(&message, &(reading_t){notice->figure, notice->subject, notice->value});
    return buf_str(&message);
}
