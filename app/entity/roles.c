#include "entity/roles.h"

#include "entity/account.h"
#include "entity/app_key.h"
#include "entity/comment_write.h"
#include "entity/group_write.h"
#include "entity/item_write.h"
#include "entity/word_filter.h"

bool entity_start_pool(task_t *task)
{
    return word_filter_open(task) && app_key_open(task);
}

void entity_start_worker(void)
{
    chore_work_on(&item_release_chore);
    chore_work_on(&item_purge_chore);
    chore_work_on(&thread_purge_chore);
    chore_work_on(&group_purge_chore);
    chore_work_on(&account_erase_chore);
}
