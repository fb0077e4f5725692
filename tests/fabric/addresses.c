#include "fabric/survey.h"
#include "suites.h"

static struct weft_ip ip(const char *text) {
    struct weft_ip parsed;
    assert_true(weft_ip_parse(text, &parsed));
    return parsed;
}

static bool in_subnet(const char *address, const char *subnet) {
    struct weft_ip inner = ip(address);
    struct weft_ip outer = ip(subnet);
    return weft_ip_in_subnet(&inner, &outer);
}

static void subnets_end_at_any_bit(void **state) {
    (void)state;
    assert_true(in_subnet("10.1.255.255", "10.1.0.0/16"));
    assert_false(in_subnet("10.2.0.0", "10.1.0.0/16"));
    assert_true(in_subnet("172.31.0.1", "172.16.0.0/12"));
    assert_false(in_subnet("172.32.0.1", "172.16.0.0/12"));
    assert_true(in_subnet("10.0.0.1", "10.0.0.1"));
    assert_false(in_subnet("10.0.0.0", "10.0.0.1"));
    assert_true(in_subnet("10.0.0.1", "0.0.0.0/0"));
    assert_false(in_subnet("::1", "0.0.0.0/0"));
    assert_true(in_subnet("fd00::1", "fd00::1/128"));
    assert_false(in_subnet("fe00::1", "fc00::/7"));
}

static void bad_subnets_are_refused(void **state) {
    (void)state;
    const char *bad[] = {"",           "eth0",        "10.1/16",     "10.1.0.0/",
                         "10.1.0.0/x", "10.1.0.0/33", "10.1.0.0/-0", "10.1.0.0/8/8",
                         "::/129",     "/8",          "10.0.0.256",  "10.0.0.0/4294967304"};
    struct weft_ip parsed;
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        if (weft_ip_parse(bad[i], &parsed)) fail_msg("took %s", bad[i]);
}

static void addresses_read_as_people_write_them(void **state) {
    (void)state;
    char text[WEFT_ADDRESS_TEXT];
    union weft_socket_address address;
    struct weft_ip v4 = ip("10.1.0.7/16");
    struct weft_ip v6 = ip("fd00::7/64");
    assert_string_equal(weft_ip_format(&v4, text), "10.1.0.7/16");
    weft_ip_to_socket(&v4, 4000, &address);
    assert_string_equal(weft_socket_address_format(&address, text), "10.1.0.7:4000");
    weft_ip_to_socket(&v6, 65535, &address);
    assert_string_equal(weft_socket_address_format(&address, text), "[fd00::7]:65535");
}

static void devices_match_by_name_interface_or_subnet(void **state) {
    (void)state;
    struct weft_device device = {.name = "mlx5_0",
                                 .interface = {.name = "ib0", .ip = ip("10.1.0.7/24")}};
    assert_true(weft_device_matches(&device, "mlx5_0"));
    assert_true(weft_device_matches(&device, "ib0"));
    assert_true(weft_device_matches(&device, "10.0.0.0/8"));
    assert_true(weft_device_matches(&device, " eth0, 10.1.0.7 "));
    assert_false(weft_device_matches(&device, "ib,ib00,10.2.0.0/16"));
    assert_false(weft_device_matches(&device, ",,"));
}

static void cost_ranks_carrier_then_speed_then_distance(void **state) {
    (void)state;
    struct weft_interface fast = {.ip = ip("10.0.0.1"), .has_carrier = true, .megabits = 25000};
    struct weft_interface slow = {.ip = ip("10.0.0.2"), .has_carrier = true, .megabits = 1000};
    struct weft_interface unplugged = {.ip = ip("10.0.0.3"), .megabits = 400000};
    assert_true(weft_device_cost(&fast, 0) < weft_device_cost(&fast, 1));
    assert_true(weft_device_cost(&fast, 100000) < weft_device_cost(&slow, 0));
    assert_true(weft_device_cost(&slow, 100000) < weft_device_cost(&unplugged, 0));
}

static unsigned allowed_by(const char *setting) {
    unsigned allowed = 0;
    for (unsigned i = 0; i < WEFT_PROVIDERS; i++)
        if (weft_provider_is_allowed(&weft_providers[i], setting)) allowed |= 1U << i;
    return allowed;
}

static void the_provider_setting_names_one_or_a_family(void **state) {
    (void)state;
    enum { CXI = 1, EFA = 2, VERBS = 4, TCP = 8, NET = 16, TCP_RXM = 32, PSM3 = 64, OTHER = 256 };
    assert_int_equal(allowed_by(""), CXI | EFA | VERBS | TCP | NET | TCP_RXM);
    assert_int_equal(allowed_by("Verbs"), VERBS);
    assert_int_equal(allowed_by("tcp"), TCP | NET | TCP_RXM);
    assert_int_equal(allowed_by("tcp;ofi_rxm"), TCP_RXM);
    assert_int_equal(allowed_by("psm3"), PSM3);
    assert_int_equal(allowed_by("sockets"), OTHER);
}

int test_addresses(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(subnets_end_at_any_bit),
        cmocka_unit_test(bad_subnets_are_refused),
        cmocka_unit_test(addresses_read_as_people_write_them),
        cmocka_unit_test(devices_match_by_name_interface_or_subnet),
        cmocka_unit_test(cost_ranks_carrier_then_speed_then_distance),
        cmocka_unit_test(the_provider_setting_names_one_or_a_family),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
