/* Two ranks on a host with the interfaces nic0 and nic1, where rank n is nearer to nic(1 - n). */
#include "harness.h"
#include "suites.h"

#include <string.h>

static int distance(const char *device) {
    return strcmp(device, self.rank == 0 ? "nic1" : "nic0") == 0 ? 1 : 2;
}

static void give_distances(struct weft_fabric_config *config) {
    config->device_distance = distance;
}

static bool greeted;

static void note_greeting(void *owner, int source, const void *frame, size_t size) {
    (void)owner;
    greeted = source == 1 - self.rank && size == 2 && memcmp(frame, "hi", 2) == 0;
}

static void check_route(void) {
    char route[256];
    weft_fabric_describe_route(self.transport, 1 - self.rank, route, sizeof route);
    REQUIRE(strstr(route, self.rank == 0 ? "device nic1" : "device nic0"));
    harness_send(1 - self.rank, "hi", 2);
    while (!greeted) harness_poll();
}

static void each_rank_takes_its_nearest_interface(void **state) {
    (void)state;
    struct harness_job job = {
        .size = 2, .configure = give_distances, .deliver = note_greeting, .run = check_route};
    assert_int_equal(harness_run(&job), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_rank_takes_its_nearest_interface)};
    return cmocka_run_group_tests(tests, harness_set_up, NULL);
}
