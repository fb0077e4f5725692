/* What Weft does and says about the system's limits. */
#include "base/error.h"
#include "base/settings.h"
#include "providers/rails.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static rlim_t set_soft_limit(unsigned resource, rlim_t value) {
    struct rlimit limit;
    REQUIRE(getrlimit(resource, &limit) == 0);
    rlim_t before = limit.rlim_cur;
    limit.rlim_cur = value;
    REQUIRE(setrlimit(resource, &limit) == 0);
    return before;
}

static bool blames_locked_memory(const struct weft_rail *rail, int error) {
    weft_rail_fail(rail, error, "test");
    return strstr(weft_error_detail(), "ulimit -l");
}

static void locked_memory(void) {
    struct weft_rail rail;
    char hint[160];
    open_rail(&rail, 1);
    set_soft_limit(RLIMIT_MEMLOCK, 64 << 10);
    REQUIRE(blames_locked_memory(&rail, -FI_ENOMEM) == rail.provider->pins_memory);
    REQUIRE(!blames_locked_memory(&rail, -FI_ENOSYS));
    REQUIRE(!*weft_rail_limit_hint(&rail, hint, sizeof hint) == !rail.provider->pins_memory);
    weft_rail_close(&rail);
}

static rlim_t descriptors_after_setup(rlim_t before, int ranks) {
    set_soft_limit(RLIMIT_NOFILE, before);
    REQUIRE(weft_libfabric_begin_setup(ranks) == WEFT_OK);
    weft_libfabric_end_setup();
    return set_soft_limit(RLIMIT_NOFILE, before);
}

static void descriptors(void) {
    REQUIRE(descriptors_after_setup(1024, 128) == 1024);
    rlim_t raised = descriptors_after_setup(256, 128);
    REQUIRE(raised > 512 && raised < 1024);
}

static void fork_safety(void) {
    REQUIRE(weft_libfabric_begin_setup(2) == WEFT_OK);
    puts(getenv("RDMAV_FORK_SAFE") ? "asked of the driver" : "left to the kernel");
    weft_libfabric_end_setup();
}

int main(int argc, char **argv) {
    static const struct named_case cases[] = {{"locked_memory", locked_memory},
                                              {"descriptors", descriptors},
                                              {"fork_safety", fork_safety},
                                              {0}};
    REQUIRE(weft_settings_load() == WEFT_OK);
    return run_cases(argc, argv, cases);
}
