/* Two ranks on a host with the interfaces nic0 and nic1, where rank n is nearer to nic(1 - n). */
#include "crew.h"
#include "suites.h"

#include <string.h>

static int distance(const char *device) {
    return strcmp(device, crew.rank == 0 ? "nic1" : "nic0") == 0 ? 1 : 2;
}

static void give_distances(struct weft_fabric_config *config) {
    config->device_distance = distance;
}

static bool greeted;

static void note_greeting(void *owner, int source, const void *frame, size_t size) {
    (void)owner;
    greeted = source == 1 - crew.rank && size == 2 && memcmp(frame, "hi", 2) == 0;
}

static void check_route(void) {
    char route[256];
    weft_fabric_describe_route(crew.transport, 1 - crew.rank, route, sizeof route);
    REQUIRE(strstr(route, crew.rank == 0 ? "device nic1" : "device nic0"));
    crew_send(1 - crew.rank, "hi", 2);
    while (!greeted) crew_poll();
}

static void each_rank_takes_its_nearest_interface(void **state) {
    (void)state;
    struct crew_job job = {
        .size = 2, .configure = give_distances, .deliver = note_greeting, .run = check_route};
    assert_int_equal(crew_run(&job), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_rank_takes_its_nearest_interface)};
    return cmocka_run_group_tests(tests, crew_set_up, NULL);
}
