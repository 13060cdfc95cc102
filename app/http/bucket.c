#include "http/bucket.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/encode.h"
#include "http/easy.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define UNSIGNED_BODY "UNSIGNED-PAYLOAD"

constexpr int CONNECT_SECONDS = 5;
constexpr int STALL_SECONDS = 20; /* below STALL_BYTES a second */
constexpr int STALL_BYTES = 1024;
constexpr int REFUSAL_KEPT = 1024; /* bytes */

typedef struct {
    task_t *task;
    const char *method;
    const char *key;
    FILE *source;             /* or null */
    const char *content_type; /* of the source */
    FILE *target;             /* or null */
    pulse_t *pulse;

    CURL *easy;
    long status;
    buf_t refusal;
} exchange_t;

static str_t object_url(arena_t *arena, const bucket_t *bucket, const char *key)
{
    const bool has_slash = bucket->url[strlen(bucket->url) - 1] == '/';

    return str_printf(arena, "%s%s%s", bucket->url, has_slash ? "" : "/", key);
}

static size_t on_bytes(char *bytes, size_t, size_t size, void *data)
{
    exchange_t *exchange = data;

    curl_easy_getinfo(exchange->easy, CURLINFO_RESPONSE_CODE, &exchange->status);
    if (exchange->status == 200 && exchange->target != nullptr) {
        return fwrite(bytes, 1, size, exchange->target);
    }
    buf_add(&exchange->refusal, (str_t){bytes, MIN(size, REFUSAL_KEPT - exchange->refusal.len)});
    return size;
}

static int on_progress(void *data, curl_off_t, curl_off_t, curl_off_t, curl_off_t)
{
    exchange_t *exchange = data;

    return exchange->pulse != nullptr && !exchange->pulse(exchange->task);
}

static void set_route(CURL *easy, arena_t *arena, const bucket_t *bucket)
{
    curl_easy_setopt(easy, CURLOPT_AWS_SIGV4,
                     str_printf(arena, "aws:amz:%s:s3", bucket->region).ptr);
    curl_easy_setopt(easy, CURLOPT_USERNAME, bucket->access_key);
    curl_easy_setopt(easy, CURLOPT_PASSWORD, bucket->secret_key);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, (long)STALL_BYTES);
}

static void set_content(CURL *easy, exchange_t *exchange)
{
    struct stat file = {};

    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, exchange->method);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, exchange);
    curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(easy, CURLOPT_XFERINFODATA, exchange);
    curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
    if (exchange->source != nullptr && fstat(fileno(exchange->source), &file) == 0) {
        curl_easy_setopt(easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(easy, CURLOPT_READDATA, exchange->source);
        curl_easy_setopt(easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)file.st_size);
    }
}

/* Only the code of a refusal is told, because the rest can quote the request's signature. */
static bool judge_status(exchange_t *exchange)
{
    const char *found = strstr(buf_text(&exchange->refusal), "<Code>");
    str_t rest = str_from(found != nullptr ? found + strlen("<Code>") : nullptr);
    const str_t code = str_cut(&rest, '<');

    if (exchange->status / 100 == 2 ||
        (strcmp(exchange->method, "DELETE") == 0 && str_is(code, "NoSuchKey"))) {
        return true;
    }
    return FAIL(exchange->task, PROBLEM_UNAVAILABLE, "S3 answered %s %s with %ld %.*s",
                exchange->method, exchange->key, exchange->status, STR_ARG(code));
}

static bool perform(const bucket_t *bucket, exchange_t *exchange)
{
    task_t *task = exchange->task;
    struct curl_slist *headers = curl_slist_append(nullptr, "x-amz-content-sha256: " UNSIGNED_BODY);
    CURL *easy = easy_new(object_url(&task->arena, bucket, exchange->key).ptr, bucket->ca_file);

    exchange->easy = easy;
    exchange->refusal.arena = &task->arena;
    set_route(easy, &task->arena, bucket);
    set_content(easy, exchange);
    if (exchange->source != nullptr) {
        curl_slist_append(headers,
                          str_printf(&task->arena, "Content-Type: %s", exchange->content_type).ptr);
    }
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);

    const CURLcode code = curl_easy_perform(easy);

    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &exchange->status);
    curl_easy_cleanup(easy);
    curl_slist_free_all(headers);

    if (code == CURLE_ABORTED_BY_CALLBACK) {
        return false;
    }
    return code == CURLE_OK
               ? judge_status(exchange)
               : FAIL(task, code == CURLE_WRITE_ERROR ? PROBLEM_STORAGE_FULL : PROBLEM_UNAVAILABLE,
                      "S3: %s %s: %s", exchange->method, exchange->key, curl_easy_strerror(code));
}

bool bucket_put(task_t *task, const bucket_t *bucket, const char *key, const char *path,
                const char *content_type, pulse_t *pulse)
{
    exchange_t exchange = {task, "PUT", key, fopen(path, "rbe"), content_type, .pulse = pulse};

    if (exchange.source == nullptr) {
        return FAIL(task, PROBLEM_UNAVAILABLE, "cannot read %s: %s", path, strerror(errno));
    }

    const bool ok = perform(bucket, &exchange);

    fclose(exchange.source);
    return ok;
}

bool bucket_get(task_t *task, const bucket_t *bucket, const char *key, const char *path,
                pulse_t *pulse)
{
    exchange_t exchange = {task, "GET", key, .target = fopen(path, "wbe"), .pulse = pulse};
    const bool ok = exchange.target == nullptr || perform(bucket, &exchange);

    if (exchange.target == nullptr || (fclose(exchange.target) != 0 && ok)) {
        return FAIL(task, errno == ENOSPC ? PROBLEM_STORAGE_FULL : PROBLEM_UNAVAILABLE,
                    "cannot write %s: %s", path, strerror(errno));
    }
    return ok;
}

bool bucket_delete(task_t *task, const bucket_t *bucket, const char *key)
{
    return perform(bucket, &(exchange_t){.task = task, .method = "DELETE", .key = key});
}

/* The key is the secret, signed on with each part of the scope in turn. */
static digest_t sign(arena_t *arena, const bucket_t *bucket, str_t scope, str_t text)
{
    const str_t secret = str_printf(arena, "AWS4%s", bucket->secret_key);
    digest_t key = crypto_hmac(secret, str_cut(&scope, '/'));

    while (scope.len > 0) {
        key = crypto_hmac(STR_OF(key), str_cut(&scope, '/'));
    }
    return crypto_hmac(STR_OF(key), text);
}

/* As a client writes it in `Host`: without the port, if that is the scheme's own. */
static str_t signed_host(str_t url, str_t authority)
{
    const str_t port = str_take_prefix(&url, "https:") ? STR(":443") : STR(":80");

    if (authority.len > port.len &&
        memcmp(authority.ptr + authority.len - port.len, port.ptr, port.len) == 0) {
        authority.len -= port.len;
    }
    return authority;
}

/* libcurl signs only headers, and a player can be given only a URL. */
str_t bucket_presign(arena_t *arena, const bucket_t *bucket, const bucket_grant_t *grant)
{
    const time_t seconds = grant->from / SECOND;
    char stamp[sizeof("20130524T000000Z")];
    buf_t query = {.arena = arena};
    buf_t text = {.arena = arena};

    strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &(struct tm){}));

    const str_t scope = str_printf(arena, "%.8s/%s/s3/aws4_request", stamp, bucket->region);
    const str_t url = object_url(arena, bucket, grant->key);
    str_t path = str_from(strstr(url.ptr, "//") + 2);
    const str_t host = signed_host(url, str_cut(&path, '/'));

    buf_add_text(&query, "X-Amz-Algorithm=" ALGORITHM "&X-Amz-Credential=");
    encode_percent(&query, str_printf(arena, "%s/%s", bucket->access_key, scope.ptr));
    buf_printf(&query, "&X-Amz-Date=%s&X-Amz-Expires=%" PRId64 "&X-Amz-SignedHeaders=host", stamp,
               grant->lifetime / SECOND);

    const digest_t request =
        crypto_sha256(str_printf(arena, "%s\n/%s\n%s\nhost:%.*s\n\nhost\n" UNSIGNED_BODY,
                                 grant->method, path.ptr, buf_text(&query), STR_ARG(host)));

    buf_printf(&text, ALGORITHM "\n%s\n%s\n", stamp, scope.ptr);
    encode_hex(&text, STR_OF(request));

    const digest_t signature = sign(arena, bucket, scope, buf_str(&text));

    buf_add_text(&query, "&X-Amz-Signature=");
    encode_hex(&query, STR_OF(signature));
    return str_printf(arena, "%s?%s", url.ptr, buf_text(&query));
}
