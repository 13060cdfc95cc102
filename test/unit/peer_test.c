#include "http/peer.h"

#include <arpa/inet.h>

#include "support.h"

static bool holds(const char *network_text, const char *address_text)
{
    network_t network;
    network_t address;

    assert_true(network_parse(network_text, &network));
    assert_true(network_parse(address_text, &address));
    return network_holds(&network, &address.address);
}

TEST(networks_hold_their_members_alone)
{
    assert_true(holds("10.0.1.0/24", "10.0.1.255"));
    assert_false(holds("10.0.1.0/24", "10.0.2.0"));
    assert_true(holds("10.0.1.7/24", "10.0.1.9"));
    assert_false(holds("10.0.1.7", "10.0.1.6"));
    assert_true(holds("10.0.1.7", "::ffff:10.0.1.7"));
    assert_true(holds("0.0.0.0/0", "203.0.113.7"));
    assert_false(holds("0.0.0.0/0", "2001:db8::1"));
    assert_true(holds("fc00::/7", "fd12::1"));
    assert_false(holds("fc00::/7", "fe80::1"));
}

TEST(a_prefix_of_any_length_ends_where_it_says)
{
    for (int round = 0; round < 2000; round++) {
        const uint32_t base = (uint32_t)chance_below(UINT32_MAX);
        const unsigned bits = (unsigned)chance_below(33);
        const unsigned flipped = (unsigned)chance_below(32);
        char network[INET_ADDRSTRLEN];
        char address[INET_ADDRSTRLEN];

        inet_ntop(AF_INET, &(uint32_t){htonl(base)}, network, sizeof(network));
        inet_ntop(AF_INET, &(uint32_t){htonl(base ^ (1U << 31 >> flipped))}, address,
                  sizeof(address));
        assert_int_equal(holds(str_printf(&own_task.arena, "%s/%u", network, bits).ptr, address),
                         flipped >= bits);
    }
}

TEST(anything_else_is_no_network)
{
    static const char *const texts[] = {"",
                                        "web-1",
                                        "10.0.1",
                                        "10.0.1.0/",
                                        "10.0.1.0/33",
                                        "/8",
                                        "10.0.1.0/-1",
                                        "10.0.1.0/8/8",
                                        "10.0.1.1:9000",
                                        "::1/129",
                                        "[::1]",
                                        "*",
                                        "0000:0000:0000:0000:0000:0000:0000:0000:0000:0000:0000"};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_false(network_parse(texts[i], &(network_t){}));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(networks_hold_their_members_alone),
        CASE(a_prefix_of_any_length_ends_where_it_says),
        CASE(anything_else_is_no_network),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
