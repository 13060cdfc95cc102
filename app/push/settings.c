#include "push/settings.h"

const settings_section_t push_section = {
    .name = "push", .values = &(int){0}, .settings = (const setting_t[]){{0}}};
const settings_section_t category_section = {
    .name = "category", .values = &(int){0}, .settings = (const setting_t[]){{0}}};
