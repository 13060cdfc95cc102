/* What every call through libcurl has in common. */
#pragma once

#include <curl/curl.h>

/* Any thread may call this, any number of times. */
void easy_prepare(void);

/* For HTTP/1.1. It ignores proxy variables. Without a `ca_file` it trusts the system's roots. */
CURL *easy_new(const char *url, const char *ca_file);
