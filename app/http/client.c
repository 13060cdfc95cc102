#include "http/client.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "config.h"
#include "http/easy.h"

constexpr usec_t DEFAULT_TIMEOUT = 10 * SECOND;
constexpr size_t MAX_REPLY = MIB;
constexpr size_t MAX_HEADER_BYTES = 64 * KIB;

constexpr int KEPT_CONNECTIONS = 256;

typedef struct {
    buf_t bytes;
    size_t limit;
} capture_t;

typedef struct transfer {
    LIST_ENTRY(transfer) peers;
    CURL *easy;
    struct curl_slist *request_headers;
    capture_t headers;
    capture_t body;
    bool only_connects;
    bool began; /* a connection stood, so bytes may have left */
    char error[CURL_ERROR_SIZE];
    client_done_t *done;
    void *context;
} transfer_t;

struct client {
    struct event_base *base;
    CURLM *multi;
    struct event *timer;
    LIST_HEAD(, transfer) transfers;
    LIST_HEAD(, watch) watches;
};

/* A socket that libcurl wants watched. */
typedef struct watch {
    LIST_ENTRY(watch) peers;
    struct event *event;
} watch_t;

static size_t on_bytes(char *bytes, size_t, size_t size, void *data)
{
    capture_t *capture = data;

    if (capture->bytes.len + size > capture->limit) {
        return 0;
    }
    buf_add(&capture->bytes, (str_t){bytes, size});
    return size;
}

static int on_connected(void *data, char *, char *, int, int)
{
    ((transfer_t *)data)->began = true;
    return CURL_PREREQFUNC_OK;
}

static void set_route(CURL *easy, const client_request_t *request)
{
    const usec_t timeout = request->timeout > 0 ? request->timeout : DEFAULT_TIMEOUT;

    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)howmany(timeout, MILLISECOND));
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    if (request->proxy != nullptr) {
        curl_easy_setopt(easy, CURLOPT_PROXY, request->proxy);
        curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
    }
}

static void set_content(transfer_t *transfer, const client_request_t *request)
{
    CURL *easy = transfer->easy;

    transfer->request_headers = curl_slist_append(nullptr, "Expect:");
    for (size_t i = 0; i < CLIENT_MAX_HEADERS; i++) {
        if (request->headers[i] != nullptr) {
            curl_slist_append(transfer->request_headers, request->headers[i]);
        }
    }
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->request_headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    if (request->body.ptr != nullptr) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)request->body.len);
        curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request->body.ptr);
    }
}

static transfer_t *transfer_new(const client_request_t *request)
{
    transfer_t *transfer = heap_zeroed(1, sizeof(*transfer));
    CURL *easy = easy_new(request->url, request->ca_file);

    transfer->easy = easy;
    transfer->headers.limit = MAX_HEADER_BYTES;
    transfer->body.limit = MAX_REPLY;

    set_route(easy, request);
    set_content(transfer, request);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->error);
    curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(easy, CURLOPT_PREREQDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_bytes);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, &transfer->headers);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &transfer->body);
    return transfer;
}

static void transfer_free(void *data)
{
    transfer_t *transfer = data;

    curl_easy_cleanup(transfer->easy);
    curl_slist_free_all(transfer->request_headers);
    buf_free(&transfer->headers.bytes);
    buf_free(&transfer->body.bytes);
    free(transfer);
}

static client_reply_t reply_of(const transfer_t *transfer, CURLcode code)
{
    client_reply_t reply = {.socket = -1};
    curl_socket_t socket = CURL_SOCKET_BAD;
    long status = 0;

    if (code != CURLE_OK) {
        reply.unsent = !transfer->began;
        reply.untrusted = code == CURLE_PEER_FAILED_VERIFICATION;
        reply.error = transfer->error[0] != '\0' ? transfer->error : curl_easy_strerror(code);
        if (code == CURLE_WRITE_ERROR) {
            reply.error = "the reply is too large";
        }
    } else if (transfer->only_connects) {
        curl_easy_getinfo(transfer->easy, CURLINFO_ACTIVESOCKET, &socket);
        reply.socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
        reply.error = reply.socket < 0 ? "the connection was lost at once" : nullptr;
    } else {
        curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
        reply.status = (uint16_t)status;
        reply.headers = buf_str(&transfer->headers.bytes);
        reply.body = buf_str(&transfer->body.bytes);
    }
    return reply;
}

str_t client_header(const client_reply_t *reply, const char *name)
{
    for (str_t rest = reply->headers; rest.len > 0;) {
        str_t line = str_cut(&rest, '\n');

        if (str_is_any_case(str_cut(&line, ':'), name)) {
            return str_trim(line);
        }
    }
    return STR("");
}

usec_t client_retry_after(str_t value)
{
    char date[64] = {};
    uint64_t seconds = 0;

    if (value.len == 0 || value.len >= sizeof(date)) {
        return 0;
    }
    if (str_to_u64(value, &seconds)) {
        return (usec_t)MIN(seconds, (uint64_t)(DAY / SECOND)) * SECOND;
    }
    memcpy(date, value.ptr, value.len);

    const int64_t wait = curl_getdate(date, nullptr) - clock_now() / SECOND;

    return MAX(0, MIN(wait, DAY / SECOND)) * SECOND;
}

bool client_call(task_t *task, const client_request_t *request, client_reply_t *reply)
{
    transfer_t *transfer = transfer_new(request);

    arena_on_reset(&task->arena, transfer_free, transfer);
    *reply = reply_of(transfer, curl_easy_perform(transfer->easy));
    return reply->error == nullptr || FAIL(task, PROBLEM_UNAVAILABLE, "%s", reply->error);
}

static void drop_transfer(client_t *client, transfer_t *transfer)
{
    LIST_REMOVE(transfer, peers);
    curl_multi_remove_handle(client->multi, transfer->easy);
    transfer_free(transfer);
}

static void advance(client_t *client, curl_socket_t socket, int readiness)
{
    const CURLMsg *message = nullptr;
    int count = 0;

    curl_multi_socket_action(client->multi, socket, readiness, &count);
    while ((message = curl_multi_info_read(client->multi, &count)) != nullptr) {
        transfer_t *transfer = nullptr;

        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);

        const client_reply_t reply = reply_of(transfer, message->data.result);

        transfer->done(transfer->context, &reply);
        drop_transfer(client, transfer);
    }
}

static void on_ready(evutil_socket_t socket, short what, void *client)
{
    advance(client, socket,
            ((what & EV_READ) ? CURL_CSELECT_IN : 0) | ((what & EV_WRITE) ? CURL_CSELECT_OUT : 0));
}

static void on_timer(evutil_socket_t, short, void *client)
{
    advance(client, CURL_SOCKET_TIMEOUT, 0);
}

static void drop_watch(watch_t *watch)
{
    LIST_REMOVE(watch, peers);
    event_free(watch->event);
    free(watch);
}

static int on_watch(CURL *, curl_socket_t socket, int what, void *data, void *old)
{
    client_t *client = data;
    watch_t *watch = nullptr;

    if (old != nullptr) {
        drop_watch(old);
    }
    if (what != CURL_POLL_REMOVE) {
        const int events = EV_PERSIST | ((what & CURL_POLL_IN) ? EV_READ : 0) |
                           ((what & CURL_POLL_OUT) ? EV_WRITE : 0);

        watch = heap_zeroed(1, sizeof(*watch));
        watch->event = event_new(client->base, socket, (short)events, on_ready, client);
        event_add(watch->event, nullptr);
        LIST_INSERT_HEAD(&client->watches, watch, peers);
    }
    curl_multi_assign(client->multi, socket, watch);
    return 0;
}

static int on_deadline(CURLM *, long milliseconds, void *data)
{
    const client_t *client = data;

    if (milliseconds < 0) {
        return evtimer_del(client->timer);
    }
    return evtimer_add(client->timer,
                       (&(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000}));
}

client_t *client_open(struct event_base *base)
{
    client_t *client = heap_zeroed(1, sizeof(*client));

    easy_prepare();
    client->base = base;
    client->multi = curl_multi_init();
    client->timer = evtimer_new(base, on_timer, client);
    ENSURE(client->multi != nullptr && client->timer != nullptr);

    curl_multi_setopt(client->multi, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, on_watch);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, on_deadline);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    return client;
}

void client_close(client_t *client)
{
    for (transfer_t *each = LIST_FIRST(&client->transfers), *next; each != nullptr; each = next) {
        next = LIST_NEXT(each, peers);
        drop_transfer(client, each);
    }
    curl_multi_cleanup(client->multi);
    for (watch_t *each = LIST_FIRST(&client->watches), *next; each != nullptr; each = next) {
        next = LIST_NEXT(each, peers);
        drop_watch(each);
    }
    event_free(client->timer);
    free(client);
}

static void add_transfer(client_t *client, transfer_t *transfer, client_done_t *done, void *context)
{
    transfer->done = done;
    transfer->context = context;
    LIST_INSERT_HEAD(&client->transfers, transfer, peers);

    const CURLMcode code = curl_multi_add_handle(client->multi, transfer->easy);

    ENSURE(code == CURLM_OK);
}

void client_start(client_t *client, const client_request_t *request, client_done_t *done,
                  void *context)
{
    add_transfer(client, transfer_new(request), done, context);
}

void client_connect(client_t *client, const client_request_t *request, client_done_t *done,
                    void *context)
{
    transfer_t *transfer = transfer_new(request);
    arena_t scratch = {};
    const char *host = "";
    const char *port = "";

    /* As plain HTTP, so that libcurl leaves TLS to the caller. A bad URL fails in its own way. */
    if (client_split_url(&scratch, request->url, &host, &port)) {
        const bool bracketed = strchr(host, ':') != nullptr;

        curl_easy_setopt(
            transfer->easy, CURLOPT_URL,
            str_printf(&scratch, bracketed ? "http://[%s]:%s" : "http://%s:%s", host, port).ptr);
    }
    arena_free(&scratch);

    transfer->only_connects = true;
    curl_easy_setopt(transfer->easy, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(transfer->easy, CURLOPT_FRESH_CONNECT, 1L);
    curl_easy_setopt(transfer->easy, CURLOPT_HTTPPROXYTUNNEL, 1L);
    curl_easy_setopt(transfer->easy, CURLOPT_DNS_CACHE_TIMEOUT, 0L);
    add_transfer(client, transfer, done, context);
}

bool client_split_url(arena_t *arena, const char *url, const char **host, const char **port)
{
    CURLU *parts = curl_url();
    char *host_part = nullptr;
    char *port_part = nullptr;
    const bool valid = curl_url_set(parts, CURLUPART_URL, url, 0) == CURLUE_OK &&
                       curl_url_get(parts, CURLUPART_HOST, &host_part, 0) == CURLUE_OK &&
                       curl_url_get(parts, CURLUPART_PORT, &port_part, CURLU_DEFAULT_PORT) == 0;

    if (valid) {
        str_t name = str_from(host_part);

        *host = str_copy(arena, str_take_prefix(&name, "[") ? str_cut(&name, ']') : name).ptr;
        *port = str_copy(arena, str_from(port_part)).ptr;
    }
    curl_free(host_part);
    curl_free(port_part);
    curl_url_cleanup(parts);
    return valid;
}
