#include "media/settings.h"

const settings_section_t media_section = {
    .name = "media", .doc = "", .values = &(int){0}, .settings = (const setting_t[]){{0}}};
const settings_section_t s3_section = {
    .name = "s3", .doc = "", .values = &(int){0}, .settings = (const setting_t[]){{0}}};
