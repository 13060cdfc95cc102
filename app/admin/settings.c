#include "admin/settings.h"

const settings_section_t admin_section = {
    .name = "admin", .doc = "", .values = &(int){0}, .settings = (const setting_t[]){{0}}};
