/* The [mysql] and [analytics] sections. */
#pragma once

#include "store/address.h"

/* Whom a connection signs in as, and how its session begins. */
typedef struct {
    const char *user;
    const char *password;
    const char *init_sql;       /* or null */
    const char *resource_group; /* or null */
    bool follower_read;
} login_t;

typedef struct {
    const char *socket;
    const char *host;
    int64_t port;
    setting_list_t failover;
    setting_list_t replicas;
    usec_t max_lag;
    bool follower_read;
    login_t login;
    const char *database;
    const char *ca_file;
    int64_t connections;
    usec_t timeout;
    usec_t bulk_timeout;

    addresses_t primaries; /* `socket` or `host`, then `failover` */
    addresses_t replica_addresses;
    login_t scan_login;
} store_settings_t;

typedef struct {
    const char *server; /* or null */
    login_t login;
    int64_t connections;
    usec_t timeout;

    address_t address; /* of `server` */
} analytics_settings_t;

extern store_settings_t store_settings;
extern const settings_section_t store_section;

extern analytics_settings_t analytics_settings;
extern const settings_section_t analytics_section; /* checked after `store_section` */
