#include "monitor/settings.h"

const settings_section_t monitor_section = {
    .name = "monitor", .doc = "", .values = &(int){0}, .settings = (const setting_t[]){{0}}};
const settings_section_t alert_section = {
    .name = "alert", .doc = "", .values = &(int){0}, .settings = (const setting_t[]){{0}}};
const settings_section_t webhook_section = {
    .name = "webhook", .doc = "", .values = &(int){0}, .settings = (const setting_t[]){{0}}};
