#ifndef TESTS_MESSAGE_CORES_H
#define TESTS_MESSAGE_CORES_H

#include "support/ranks.h"

#include <sched.h>

/* Whether the ranks have a core each, as Weft counts them. */
static inline bool have_two_cores(void) {
    cpu_set_t own, all;
    CHECK(sched_getaffinity(0, sizeof own, &own) == 0);
    OK(weft_allreduce(weft_world(), &own, &all, sizeof own / 8, WEFT_UINT64, WEFT_BIT_OR));
    return CPU_COUNT(&all) > 1;
}

#endif
