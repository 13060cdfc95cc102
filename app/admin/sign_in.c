#include "admin/sign_in.h"

#include "admin/settings.h"
#include "base/rate.h"
#include "base/text.h"
#include "entity/password.h"

#define FIRST_NAME "admin"
constexpr usec_t THROTTLE_PERIOD = 15 * MINUTE;

constexpr int LOOSE_FACTOR = 10;

/* The last admin cannot be removed, so this happens once in the life of a database. */
static bool ensure_first_operator(task_t *task)
{
    uint64_t any = 0;

    if (!db_select_number(task, &any, SQL("SELECT 1 FROM operators LIMIT 1"))) {
        return false;
    }
    if (any == 0 && admin_settings.first_password == nullptr) {
        return FAIL(task, PROBLEM_CONFLICT,
                    "there is no operator yet: run `belfry operators reset " FIRST_NAME "`");
    }
    return any != 0 ||
           operator_create(task, STR(FIRST_NAME), ROLE_ADMIN,
                           str_from(admin_settings.first_password)) ||
           task_excuse(task, PROBLEM_TAKEN);
}

static bool check(task_t *task, str_t name, str_t password, operator_t *who)
{
    bool right = false;

    return ensure_first_operator(task) &&
           (operator_find(task, name, who) || task_excuse(task, PROBLEM_NOT_FOUND)) &&
           password_verify(task, password, who->hash, &right) &&
           (right || FAIL(task, PROBLEM_WRONG_PASSWORD, "the name or the password is wrong"));
}

/*
 * The tight limit is for one address, so that a stranger cannot easily lock the owner out. Each
 * attempt is charged first, so that parallel guesses cannot slip past.
 */
bool operator_check_password(task_t *task, str_t name, str_t password, str_t address,
                             operator_t *who)
{
    const str_t folded = text_fold(&task->arena, str_trim(name));
    const int64_t tight = admin_settings.sign_in_attempts;
    const struct {
        rate_t rate;
        str_t key;
    } limits[] = {
        {{"wrong console passwords", tight, THROTTLE_PERIOD},
         str_printf(&task->arena, "%.*s %.*s", STR_ARG(address), STR_ARG(folded))},
        {{"wrong console passwords from this address", tight * LOOSE_FACTOR, THROTTLE_PERIOD},
         address},
        {{"wrong passwords for this operator", tight * LOOSE_FACTOR, THROTTLE_PERIOD}, folded},
    };
    size_t taken = 0;

    *who = (operator_t){};
    while (taken < COUNT_OF(limits) && rate_take(task, &limits[taken].rate, limits[taken].key)) {
        taken++;
    }

    const bool ok = taken == COUNT_OF(limits) && check(task, name, password, who);

    for (size_t i = 0; i < taken && (ok || task->problem.kind != PROBLEM_WRONG_PASSWORD); i++) {
        rate_give_back(&limits[i].rate, limits[i].key);
    }
    return ok;
}
