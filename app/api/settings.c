#include "api/settings.h"

#include "http/peer.h"

api_settings_t api_settings;

static const setting_t settings[] = {
    {SETTING(api_settings_t, threads, NUMBER), .fallback = "32", .min = 1, .max = 1024,
     .doc = "Request threads of one pool process."},
    {SETTING(api_settings_t, peers, LIST),
     .doc = "The other hosts whose nginx may reach a pool that listens on TCP, as addresses or "
            "networks such as `10.0.1.0/24`. They are believed about the client's address."},
    {SETTING(api_settings_t, cors_origins, LIST),
     .doc = "Web origins that may call the API from a browser, or `*`."},
    {SETTING(api_settings_t, writes_per_minute, NUMBER), .fallback = "600",
     .doc = "Writes that one user may make in a minute on one host; 0 for no limit. Server keys "
            "have none."},
    {},
};

static bool check(task_t *task, const char *, void *)
{
    return networks_check(task, "peers", api_settings.peers);
}

const settings_section_t api_section = {
    .name = "api",
    .doc = "The FastCGI pools.",
    .values = &api_settings,
    .settings = settings,
    .check = check,
};
