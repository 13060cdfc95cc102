#include "admin/settings.h"

#include "entity/password.h"

admin_settings_t admin_settings;

static const setting_t settings[] = {
    {SETTING(admin_settings_t, first_password, TEXT), .min = PASSWORD_MIN,
     .doc = "The password with which `admin` signs in while there is no operator yet. It is not "
            "looked at after that. `belfry up` generates it."},
    {SETTING(admin_settings_t, session_lifetime, DURATION), .fallback = "12h", .min = SECOND,
     .doc = "How long an operator stays signed in."},
    {SETTING(admin_settings_t, sign_in_attempts, NUMBER), .fallback = "5", .min = 1, .max = 1000,
     .doc = "Wrong passwords for one name from one address in 15 minutes. Ten times as many are "
            "allowed for a name, and for an address."},
    {SETTING(admin_settings_t, audit_retention, DURATION), .fallback = "400d", .min = SECOND,
     .doc = "How long the audit log keeps an entry."},
    {SETTING(admin_settings_t, chart_file, PATH),
     .fallback = "/usr/share/javascript/chart.js/chart.min.js",
     .doc = "Chart.js 3 or 4. Without it the overview shows figures but no charts."},
    {},
};

const settings_section_t admin_section = {
    .name = "admin", .doc = "The console.", .values = &admin_settings, .settings = settings};
