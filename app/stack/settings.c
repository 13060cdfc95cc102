#include "stack/settings.h"

const settings_section_t stack_section = {
    .name = "stack", .values = &(int){0}, .settings = (const setting_t[]){{0}}};
