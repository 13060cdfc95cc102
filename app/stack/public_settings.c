#include "stack/public_settings.h"

#include <glib.h>

#include "http/peer.h"
#include "http/socket_address.h"

/* These values go into nginx's files, so nothing but their own characters may pass. */
#define URL_PATTERN "^https://(?:[a-z0-9.-]{1,253}|\\[[0-9a-f:]{2,39}\\])(?::[0-9]{1,5})?/?$"

public_settings_t public_settings;

static const setting_t settings[] = {
    {SETTING(public_settings_t, url, TEXT),
     .doc = "The site as clients name it, such as `https://api.example.com`."},
    {SETTING(public_settings_t, listen, LIST),
     .doc = "Where it takes HTTPS, each as IP:PORT, such as `0.0.0.0:443, [::]:443`."},
    {SETTING(public_settings_t, listen_http, LIST),
     .doc = "Where it takes plain HTTP, only to redirect to `url` and to serve `acme_dir`."},
    {SETTING(public_settings_t, certificate_file, PATH),
     .doc = "The certificate and then its chain, as PEM. A new one is in use within seconds."},
    {SETTING(public_settings_t, key_file, PATH),
     .doc = "Its private key, as PEM without a password."},
    {SETTING(public_settings_t, acme_dir, PATH),
     .doc = "The web root in which an ACME client such as certbot leaves its challenges. With it, "
            "the stack starts before there is a certificate."},
    {SETTING(public_settings_t, operators, LIST),
     .doc = "Addresses and networks that may reach the console, `/metrics` and `/v1/status` there. "
            "The loopback port always may."},
    {SETTING(public_settings_t, proxies, LIST),
     .doc = "Addresses and networks of a CDN or balancer in front, whose `X-Forwarded-For` is "
            "believed."},
    {},
};

static bool check_addresses(task_t *task, const char *key, setting_list_t addresses)
{
    for (size_t i = 0; i < addresses.count; i++) {
        if (!socket_address_is_ip(addresses.at[i])) {
            return FAIL(task, PROBLEM_INVALID_FIELD, "%s: %s is not IP:PORT", key, addresses.at[i]);
        }
    }
    return true;
}

static bool take_url(task_t *task, public_settings_t *site)
{
    g_autofree char *host = nullptr;

    if (!g_regex_match_simple(URL_PATTERN, site->url, G_REGEX_CASELESS, 0) ||
        !g_uri_split_network(site->url, G_URI_FLAGS_NONE, nullptr, &host, nullptr, nullptr)) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "url must be https://HOST or https://HOST:PORT");
    }

    g_autofree char *bare =
        g_strndup(site->url, strlen(site->url) - g_str_has_suffix(site->url, "/"));

    site->url = g_intern_string(bare);
    site->host = g_intern_string(host);
    return true;
}

static bool check(task_t *task, const char *, void *values)
{
    public_settings_t *site = values;

    if (!networks_check(task, "operators", site->operators) ||
        !networks_check(task, "proxies", site->proxies)) {
        return false;
    }
    if (site->url == nullptr && site->listen.count == 0 && site->listen_http.count == 0) {
        return true;
    }
    if (site->url == nullptr || site->listen.count == 0 || site->certificate_file == nullptr ||
        site->key_file == nullptr) {
        return FAIL(task, PROBLEM_MISSING_FIELD,
                    "a public site needs all of url, listen, certificate_file and key_file");
    }
    if (site->acme_dir != nullptr && site->listen_http.count == 0) {
        return FAIL(task, PROBLEM_MISSING_FIELD, "acme_dir needs listen_http");
    }
    return take_url(task, site) && check_addresses(task, "listen", site->listen) &&
           check_addresses(task, "listen_http", site->listen_http);
}

const settings_section_t public_section = {
    .name = "public",
    .doc = "Puts the private stack on [a public address](stack.md#a-public-site), with TLS. Only "
           "`belfry up` acts on it.",
    .values = &public_settings,
    .settings = settings,
    .check = check,
};
