#include "push/provider/settings.h"

const settings_section_t provider_section = {
    .name = "provider", .values = &(int){0}, .settings = (const setting_t[]){{0}}};
