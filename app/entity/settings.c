#include "entity/settings.h"

const settings_section_t account_section = {
    .name = "account", .values = &(int){0}, .settings = (const setting_t[]){{0}}};
const settings_section_t jwt_section = {
    .name = "jwt", .values = &(int){0}, .settings = (const setting_t[]){{0}}};
const settings_section_t content_section = {
    .name = "content", .values = &(int){0}, .settings = (const setting_t[]){{0}}};
