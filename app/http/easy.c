#include "http/easy.h"

#include <pthread.h>

#include "base/core.h"

static void start_library(void)
{
    const CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);

    ENSURE(code == CURLE_OK);
}

void easy_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start_library);
}

CURL *easy_new(const char *url, const char *ca_file)
{
    easy_prepare();

    CURL *easy = curl_easy_init();

    ENSURE(easy != nullptr);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");

    /* Before 8.0, libcurl's HTTP/2 can report a reset stream as complete. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);

    /* With a folder of roots set, each new connection would parse the whole bundle again. */
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
    if (ca_file != nullptr) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file);
    }
    return easy;
}
