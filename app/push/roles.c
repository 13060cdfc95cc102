#include "push/roles.h"

#include "base/service.h"
#include "push/automatic/consumer.h"
#include "push/device/survey.h"
#include "push/forget.h"
#include "push/prune.h"
#include "push/report.h"
#include "push/sender/sender.h"
#include "push/settings.h"

bool push_run_sender(task_t *task)
{
    return sender_run(task);
}

void push_start_worker(void)
{
    event_consume(&push_consumer);
    chore_work_on(&report_chore);
    chore_work_on(&push_forget_chore);
    chore_work_on(&survey_chore);
    service_add_duty(&(duty_t){.name = "prune_pushes",
                               .work = WORK_BULK,
                               .interval = MIN(MINUTE, push_settings.keep / 4),
                               .step = push_prune});
}
