#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "http/bucket.h"

static str_t presign(arena_t *arena, const char *url)
{
    const bucket_t bucket = {.url = url,
                             .region = "us-east-1",
                             .access_key = "AKIAIOSFODNN7EXAMPLE",
                             .secret_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"};
    bucket_grant_t grant = {.method = "GET", .key = "test.txt", .lifetime = DAY};

    assert_true(clock_parse(STR("2013-05-24T00:00:00Z"), &grant.from));
    return bucket_presign(arena, &bucket, &grant);
}

/* The inputs and the signature are those of the worked example in Amazon's manual. */
static void test_every_spelling_of_a_bucket_gives_amazons_signature(void **)
{
    static const char *const urls[] = {
        "https://examplebucket.s3.amazonaws.com",
        "https://examplebucket.s3.amazonaws.com/",
        "https://examplebucket.s3.amazonaws.com:443",
    };
    arena_t arena = {};

    for (size_t i = 0; i < COUNT_OF(urls); i++) {
        assert_string_equal(
            strstr(presign(&arena, urls[i]).ptr, "/test.txt"),
            "/test.txt?X-Amz-Algorithm=AWS4-HMAC-SHA256"
            "&X-Amz-Credential=AKIAIOSFODNN7EXAMPLE%2F20130524%2Fus-east-1%2Fs3%2Faws4_request"
            "&X-Amz-Date=20130524T000000Z&X-Amz-Expires=86400&X-Amz-SignedHeaders=host"
            "&X-Amz-Signature=aeeed9bbccd4d02ee5c0109b86d86835f995330da4c265957d157751f604d404");
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_spelling_of_a_bucket_gives_amazons_signature),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
