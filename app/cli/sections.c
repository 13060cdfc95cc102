#include "cli/sections.h"

#include "admin/settings.h"
#include "api/settings.h"
#include "base/host.h"
#include "base/log.h"
#include "cache/cache.h"
#include "entity/settings.h"
#include "media/settings.h"
#include "monitor/settings.h"
#include "push/provider/settings.h"
#include "push/settings.h"
#include "stack/settings.h"
#include "store/settings.h"

const settings_section_t *const all_sections[] = {
    &host_section,     &store_section,    &cache_section, &hot_section,     &log_section,
    &api_section,      &account_section,  &jwt_section,   &content_section, &push_section,
    &category_section, &provider_section, &media_section, &s3_section,      &monitor_section,
    &alert_section,    &webhook_section,  &admin_section, &stack_section,   NULL,
};
