/* weft/hardware.h, in made-up machines and in the real one. It needs no running job. */
#include "support/machine.h"
#include "support/ranks.h"

#include <sched.h>

static void names(void) {
    weft_hardware_level found;
    for (weft_hardware_level level = 0; level < WEFT_HARDWARE_LEVELS; level++) {
        OK(weft_hardware_find(weft_hardware_name(level), &found));
        CHECK_EQUAL(found, level);
    }
    CHECK(!weft_hardware_name(WEFT_HARDWARE_LEVELS));
    OK(weft_hardware_find("socket", &found));
    CHECK_EQUAL(found, WEFT_HARDWARE_PACKAGE);
    FAILS(weft_hardware_find("rack", &found), WEFT_ERR_ARGUMENT, "no level \"rack\"");
    FAILS(weft_hardware_find("bridge", &found), WEFT_ERR_ARGUMENT, "no level \"bridge\"");
    FAILS(weft_hardware_locate(NULL, 1), WEFT_ERR_ARGUMENT, "null");
}

static void the_real_machine(void) {
    cpu_set_t set;
    CHECK(sched_getaffinity(0, sizeof set, &set) == 0);
    int at[WEFT_HARDWARE_LEVELS];
    OK(weft_hardware_locate(at, WEFT_HARDWARE_LEVELS));
    CHECK_EQUAL(at[WEFT_HARDWARE_MACHINE], 0);
    CHECK_EQUAL(at[WEFT_HARDWARE_THREAD] == WEFT_HARDWARE_SEVERAL, CPU_COUNT(&set) > 1);
    CPU_ZERO(&set);
    CPU_SET((size_t)sched_getcpu(), &set);
    CHECK(sched_setaffinity(0, sizeof set, &set) == 0);
    OK(weft_hardware_locate(at, WEFT_HARDWARE_LEVELS));
    CHECK(at[WEFT_HARDWARE_THREAD] >= 0 && at[WEFT_HARDWARE_NUMA_NODE] >= 0);
}

static void every_place_of_a_machine(void) {
    for (int cpu = 0; cpu < 16; cpu++) {
        pretend_machine("package:2 l3:2 [numa] core:2 pu:2", cpu, cpu);
        int at[WEFT_HARDWARE_LEVELS];
        OK(weft_hardware_locate(at, WEFT_HARDWARE_LEVELS));
        CHECK_EQUAL(at[WEFT_HARDWARE_PACKAGE], cpu / 8);
        CHECK_EQUAL(at[WEFT_HARDWARE_DIE], WEFT_HARDWARE_ABSENT);
        CHECK_EQUAL(at[WEFT_HARDWARE_NUMA_NODE], cpu / 4);
        CHECK_EQUAL(at[WEFT_HARDWARE_L3_CACHE], cpu / 4);
        CHECK_EQUAL(at[WEFT_HARDWARE_L2_CACHE], WEFT_HARDWARE_ABSENT);
        CHECK_EQUAL(at[WEFT_HARDWARE_CORE], cpu / 2);
        CHECK_EQUAL(at[WEFT_HARDWARE_THREAD], cpu);
    }
}

static void a_binding_across_instances(void) {
    pretend_machine("package:2 l3:2 [numa] core:2 pu:2", 11, 12);
    int at[WEFT_HARDWARE_LEVELS];
    OK(weft_hardware_locate(at, WEFT_HARDWARE_LEVELS));
    CHECK_EQUAL(at[WEFT_HARDWARE_PACKAGE], 1);
    CHECK_EQUAL(at[WEFT_HARDWARE_NUMA_NODE], WEFT_HARDWARE_SEVERAL);
    CHECK_EQUAL(at[WEFT_HARDWARE_CORE], WEFT_HARDWARE_SEVERAL);
}

static void a_short_array_is_not_overrun(void) {
    int at[] = {7, 7};
    OK(weft_hardware_locate(at, 1));
    CHECK(at[0] == 0 && at[1] == 7);
}

int main(void) {
    names();
    the_real_machine();
    every_place_of_a_machine();
    a_binding_across_instances();
    a_short_array_is_not_overrun();
    return 0;
}
