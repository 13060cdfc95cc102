#include "push/provider/account.h"

#include <pthread.h>

#include "http/tls.h"
#include "push/provider/vendor.h"

/* How long a replacement that never worked is kept. Apple punishes signing more often. */
constexpr usec_t SIGNED_HOLD = 20 * MINUTE;
constexpr usec_t ASKED_HOLD = MINUTE;

typedef struct {
    buf_t text;
    uint64_t generation;
    usec_t issued_at; /* on the wall clock, by which the vendor judges it */
    usec_t renew_at;
    bool refused;
    bool suspect; /* it replaced a refused one, and has not worked yet */
} shared_t;

static arena_t keep;
static account_t accounts[PROVIDER_MAX_COUNT];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards `credentials` */
static shared_t credentials[PROVIDER_MAX_COUNT];

const char *account_keep(str_t text)
{
    return str_copy(&keep, text).ptr;
}

bool account_take_key(task_t *task, account_t *account, str_t pem, const char *algorithm,
                      const char *path)
{
    buf_t trial = {.arena = &task->arena};

    account->key = jwt_key_from_pem(task, pem);
    return (account->key != nullptr && strcmp(jwt_key_algorithm(account->key), algorithm) == 0 &&
            jwt_sign(&trial, account->key, nullptr, STR("{}"))) ||
           FAIL(task, PROBLEM_INVALID_FIELD, "%s holds no private key for %s", path, algorithm);
}

void account_sign(const account_t *account, buf_t *out, const char *key_id, str_t claims)
{
    const bool done = jwt_sign(out, account->key, key_id, claims);

    ENSURE(done);
}

static bool read_url(task_t *task, account_t *account)
{
    str_t url = str_from(account->provider->url);
    const char *port = nullptr;

    while (url.ptr[url.len - 1] == '/') {
        url.len--;
    }
    account->url = account_keep(url);
    if (!client_split_url(&keep, account->url, &account->host, &port)) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "url is not a valid URL");
    }

    str_take_prefix(&url, "https://");
    account->authority = account_keep(str_cut(&url, '/'));
    return url.len == 0 || vendor_of(account->provider)->address == nullptr ||
           FAIL(task, PROBLEM_INVALID_FIELD, "url must be a host and port, without a path");
}

static bool read_files(task_t *task, account_t *account)
{
    const provider_t *provider = account->provider;
    const vendor_t *vendor = vendor_of(provider);

    /* libcurl reads the roots itself, but a bad file should stop the start, not a send. */
    if (vendor->address != nullptr || provider->ca_file != nullptr) {
        account->tls = tls_client_context(task, provider->ca_file);
        if (account->tls == nullptr) {
            return false;
        }
    }
    return vendor->load == nullptr || vendor->load(task, account);
}

const account_t *account_load(task_t *task, const provider_t *provider)
{
    account_t account = {.provider = provider};

    if (accounts[provider->index].provider == provider) {
        return &accounts[provider->index];
    }
    if (!read_url(task, &account) || !read_files(task, &account)) {
        SSL_CTX_free(account.tls);
        jwt_key_free(account.key);
        return nullptr;
    }
    accounts[provider->index] = account;
    return &accounts[provider->index];
}

bool providers_load(task_t *task)
{
    for (size_t i = 0; i < provider_count(); i++) {
        if (account_load(task, provider_at(i)) == nullptr) {
            return FAIL(task, task->problem.kind, "[provider.%s]: %s", provider_at(i)->name,
                        task->problem.detail);
        }
    }
    return true;
}

const account_t *account_of(const provider_t *provider)
{
    ENSURE(accounts[provider->index].provider == provider);
    return &accounts[provider->index];
}

static void replace(shared_t *shared, const grant_t *grant)
{
    shared->text.len = 0;
    buf_add(&shared->text, buf_str(&grant->text));
    shared->generation++;
    shared->issued_at = clock_now();
    shared->renew_at = shared->issued_at + MAX(grant->lifetime / 6 * 5, SECOND);
    shared->suspect = shared->refused;
    shared->refused = false;
}

static bool is_fresh(const shared_t *shared)
{
    return shared->generation > 0 && !shared->refused && clock_now() < shared->renew_at;
}

bool credential_update(const account_t *account, credential_t *copy)
{
    const vendor_t *vendor = vendor_of(account->provider);
    shared_t *shared = &credentials[account->provider->index];

    if (vendor->ask_grant == nullptr && (vendor->mint == nullptr || account->key == nullptr)) {
        return true;
    }

    pthread_mutex_lock(&lock);
    if (vendor->mint != nullptr && !is_fresh(shared)) {
        grant_t grant = {};

        vendor->mint(account, &grant);
        replace(shared, &grant);
        buf_free(&grant.text);
    }

    const bool fresh = is_fresh(shared);

    if (fresh && copy->generation != shared->generation) {
        copy->text.len = 0;
        buf_add(&copy->text, buf_str(&shared->text));
        copy->generation = shared->generation;
        copy->proven = false;
    }
    pthread_mutex_unlock(&lock);
    return fresh;
}

bool credential_store(const account_t *account, const grant_t *grant)
{
    shared_t *shared = &credentials[account->provider->index];

    if (!h2_is_header_value(buf_str(&grant->text))) {
        return false;
    }

    /* Links that asked at the same time all use the first answer. */
    pthread_mutex_lock(&lock);
    if (!is_fresh(shared)) {
        replace(shared, grant);
    }
    pthread_mutex_unlock(&lock);
    return true;
}

void credential_prove(const account_t *account, uint64_t generation)
{
    shared_t *shared = &credentials[account->provider->index];

    pthread_mutex_lock(&lock);
    if (shared->generation == generation) {
        shared->suspect = false;
    }
    pthread_mutex_unlock(&lock);
}

bool credential_refuse(const account_t *account, uint64_t generation)
{
    shared_t *shared = &credentials[account->provider->index];
    const usec_t hold = vendor_of(account->provider)->mint != nullptr ? SIGNED_HOLD : ASKED_HOLD;
    bool worth_renewing = generation > 0;

    pthread_mutex_lock(&lock);
    if (worth_renewing && shared->generation == generation) {
        worth_renewing = !shared->suspect || clock_now() >= shared->issued_at + hold;
        shared->refused = worth_renewing;
    }
    pthread_mutex_unlock(&lock);
    return worth_renewing;
}
