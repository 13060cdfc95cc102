/* What the parts of `belfry up` know of the stack that it runs. */
#pragma once

#include "stack/certificate.h"
#include "stack/folder.h"
#include "stack/port.h"

typedef struct {
    folder_t folder;
    const char *user_config; /* absolute, or null */
    uint16_t port;
    const char *url;
    uint16_t sink_port; /* 0 when there is no sink */
    str_t server_key;
    sockets_t public_sockets;
    certificate_t certificate;
} site_t;

#define SITE_DEFAULT_DIR ".belfry"

/* Files of the folder that more than one part names. */
#define SITE_CONFIG "belfry.conf"
#define SITE_DATABASE "mysql"
#define SITE_DEMO_MARK "conf/demo.done"
#define SITE_ENV "env"
#define SITE_LOCK "run/lock"
#define SITE_MEDIA "media"
#define SITE_NGINX_CONFIG "conf/nginx.conf"
#define SITE_SECRETS "conf/secret.conf"
#define SITE_SINK "sink"
