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
#include "stack/public_settings.h"
#include "stack/settings.h"
#include "store/settings.h"

const settings_section_t *const all_sections[] = {
    &host_section,    &store_section,    &analytics_section, &cache_section, &hot_section,
    &log_section,     &api_section,      &account_section,   &jwt_section,   &content_section,
    &push_section,    &category_section, &provider_section,  &media_section, &s3_section,
    &monitor_section, &alert_section,    &webhook_section,   &admin_section, &stack_section,
    &public_section,  nullptr,
};

const char sections_syntax[] =
    "Settings are an INI file, named by `--config` or `BELFRY_CONFIG` and read once at start.\n"
    "An unknown key or a bad value stops the start with its file and line. `include = FILE`\n"
    "above the first section reads another file at that point, and later values win. Paths\n"
    "start at the folder of the file that sets them. Durations take `ms`, `s`, `m`, `h` or `d`,\n"
    "and sizes `K`, `M` or `G`. A comment is a line of its own that starts with `;` or `#`.\n"
    "Keys may be in any letter case, and one pair of double quotes around a value is dropped.";
