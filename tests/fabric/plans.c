#include "fabric/plan.h"
#include "fabric/provider.h"
#include "suites.h"

#include <stdio.h>
#include <stdlib.h>

enum { RANKS = 3 };

static struct weft_offer offers[RANKS];

static struct weft_offered_device *add(int rank, const char *address, uint16_t cost) {
    struct weft_offered_device *device = &offers[rank].devices[offers[rank].count++];
    *device = (struct weft_offered_device){
        .medium = WEFT_MEDIUM_TCP, .cost = cost, .has_carrier = true, .link = offers[rank].count};
    assert_true(weft_ip_parse(address, &device->ip));
    return device;
}

/* Each rank starts on a host of its own. */
static int start_with_loopback(void **state) {
    (void)state;
    for (int rank = 0; rank < RANKS; rank++) {
        offers[rank] = (struct weft_offer){.network_stack = (uint64_t)rank};
        add(rank, "127.0.0.1/8", 0);
    }
    return 0;
}

static struct weft_offers all;

static void make_plans(enum weft_medium medium, struct weft_plans *plans) {
    weft_offers_free(&all);
    weft_offers_start(&all, RANKS);
    for (int rank = 0; rank < RANKS; rank++) weft_offers_add(&all, &offers[rank]);
    weft_plans_make(&all, (uint8_t)medium, plans);
}

/* `expected` has a word for each plan, with a digit for each rank's device. */
static void assert_plans(enum weft_medium medium, const char *expected) {
    struct weft_plans plans;
    make_plans(medium, &plans);
    char words[WEFT_PLANS * (RANKS + 1)] = "";
    char *end = words;
    for (int plan = 0; plan < plans.count; plan++) {
        if (plan > 0) *end++ = ' ';
        for (int rank = 0; rank < RANKS; rank++)
            *end++ = (char)('0' + weft_plan(&plans, plan)[rank]);
    }
    free(plans.devices);
    assert_string_equal(words, expected);
}

static void loopback_serves_only_one_host(void **state) {
    (void)state;
    assert_plans(WEFT_MEDIUM_TCP, "");
    for (int rank = 0; rank < RANKS; rank++) offers[rank].network_stack = 7;
    assert_plans(WEFT_MEDIUM_TCP, "000");
}

static void an_address_on_two_hosts_is_never_used(void **state) {
    (void)state;
    for (int rank = 0; rank < RANKS; rank++) add(rank, "172.17.0.1/16", 1);
    assert_plans(WEFT_MEDIUM_TCP, "");
    add(0, "10.0.0.1/24", 9);
    add(1, "10.0.0.2/24", 9);
    add(2, "10.0.0.3/24", 9);
    assert_plans(WEFT_MEDIUM_TCP, "222");
}

static void ranks_of_one_host_share_its_address(void **state) {
    (void)state;
    offers[1].network_stack = offers[0].network_stack;
    add(0, "10.0.0.1/24", 1);
    add(1, "10.0.0.1/24", 1);
    add(2, "10.0.0.2/24", 1);
    assert_plans(WEFT_MEDIUM_TCP, "111");
}

static void the_subnet_that_is_cheapest_for_all_comes_first(void **state) {
    (void)state;
    add(0, "10.1.0.1/24", 1);
    add(0, "10.2.0.1/24", 2);
    add(1, "10.2.0.2/24", 1);
    add(1, "10.1.0.2/24", 5);
    add(2, "10.2.0.3/24", 1);
    add(2, "10.1.0.3/24", 5);
    assert_plans(WEFT_MEDIUM_TCP, "211 122 111 222");
}

static void routed_hosts_start_with_the_default_route(void **state) {
    (void)state;
    add(0, "192.168.1.1/24", 1);
    add(0, "10.1.0.1/24", 2)->has_default_route = true;
    add(1, "10.2.0.1/24", 1);
    add(2, "fd00::3/64", 1);
    add(2, "10.3.0.1/32", 2);
    assert_plans(WEFT_MEDIUM_TCP, "212 112");
}

static void verbs_needs_a_device_on_every_rank(void **state) {
    (void)state;
    add(0, "10.0.0.1/24", 1)->medium = WEFT_MEDIUM_VERBS;
    add(1, "10.0.0.2/24", 1)->medium = WEFT_MEDIUM_VERBS;
    struct weft_offered_device *last = add(2, "10.0.0.3/24", 1);
    assert_plans(WEFT_MEDIUM_VERBS, "");
    last->medium = WEFT_MEDIUM_VERBS;
    assert_plans(WEFT_MEDIUM_VERBS, "111");
}

static void devices_without_an_ip_address_can_serve(void **state) {
    (void)state;
    for (int rank = 0; rank < RANKS; rank++)
        offers[rank].devices[0] = (struct weft_offered_device){.medium = WEFT_MEDIUM_OTHER};
    assert_plans(WEFT_MEDIUM_OTHER, "000");
}

/* Ranks 0 and 1 share a host. The subnets are 10.n.0.0/24. */
static void add_two_devices(int first_subnet, int second_subnet) {
    offers[1].network_stack = offers[0].network_stack;
    for (int rank = 0; rank < RANKS; rank++) {
        char address[WEFT_ADDRESS_TEXT];
        snprintf(address, sizeof address, "10.%d.0.1%d/24", first_subnet, rank / 2);
        add(rank, address, 1);
        snprintf(address, sizeof address, "10.%d.0.2%d/24", second_subnet, rank / 2);
        add(rank, address, 1);
    }
}

/* `expected` has each rank's home device if the first two plans are rails, and else is empty. */
static void assert_homes(const char *expected) {
    struct weft_plans plans;
    make_plans(WEFT_MEDIUM_TCP, &plans);
    assert_true(plans.count >= 2);
    char homes[RANKS + 1] = "";
    for (int rank = 0; rank < RANKS && weft_plans_pair(&plans, 0, 1); rank++) {
        unsigned home = weft_plans_home_rail(&plans, rank, (const int[]){0, 1}, 2);
        homes[rank] = (char)('0' + weft_plan(&plans, (int)home)[rank]);
    }
    free(plans.devices);
    assert_string_equal(homes, expected);
}

static void ranks_take_turns_on_two_subnets(void **state) {
    (void)state;
    add_two_devices(1, 2);
    assert_plans(WEFT_MEDIUM_TCP, "111 222");
    assert_homes("121");
}

static void ranks_take_turns_on_one_subnet(void **state) {
    (void)state;
    add_two_devices(1, 1);
    assert_plans(WEFT_MEDIUM_TCP, "121 212 111 222");
    assert_homes("121");
}

static void a_nearer_device_wins_over_turns(void **state) {
    (void)state;
    add_two_devices(1, 2);
    for (int rank = 0; rank < RANKS; rank++) offers[rank].devices[2].cost = 2;
    assert_homes("111");
}

static void rails_are_separate_devices_that_are_as_good(void **state) {
    (void)state;
    add_two_devices(1, 2);
    struct weft_offered_device *device = &offers[2].devices[2], good = *device;
    device->megabits = 100;
    assert_homes("");
    *device = good;
    device->has_carrier = false;
    assert_homes("");
    *device = good;
    device->link = offers[2].devices[1].link;
    assert_homes("");
}

static void loopback_is_never_one_of_two_rails(void **state) {
    (void)state;
    for (int rank = 0; rank < RANKS; rank++) {
        offers[rank].network_stack = 7;
        add(rank, "10.0.0.1/24", 1);
    }
    assert_homes("");
}

int test_plans(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(loopback_serves_only_one_host, start_with_loopback),
        cmocka_unit_test_setup(an_address_on_two_hosts_is_never_used, start_with_loopback),
        cmocka_unit_test_setup(ranks_of_one_host_share_its_address, start_with_loopback),
        cmocka_unit_test_setup(the_subnet_that_is_cheapest_for_all_comes_first,
                               start_with_loopback),
        cmocka_unit_test_setup(routed_hosts_start_with_the_default_route, start_with_loopback),
        cmocka_unit_test_setup(verbs_needs_a_device_on_every_rank, start_with_loopback),
        cmocka_unit_test_setup(devices_without_an_ip_address_can_serve, start_with_loopback),
        cmocka_unit_test_setup(ranks_take_turns_on_two_subnets, start_with_loopback),
        cmocka_unit_test_setup(ranks_take_turns_on_one_subnet, start_with_loopback),
        cmocka_unit_test_setup(a_nearer_device_wins_over_turns, start_with_loopback),
        cmocka_unit_test_setup(rails_are_separate_devices_that_are_as_good, start_with_loopback),
        cmocka_unit_test_setup(loopback_is_never_one_of_two_rails, start_with_loopback),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
