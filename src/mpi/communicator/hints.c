/* A communicator's hints. They are promises of which Weft has no need, so they are only kept. */
#include <string.h>

#include "communicator/comm.h"
#include "environment/environment.h"
#include "object/info.h"

static const char *const assertions[] = {"mpi_assert_no_any_tag", "mpi_assert_no_any_source",
                                         "mpi_assert_exact_length", "mpi_assert_allow_overtaking",
                                         "mpi_assert_strict_persistent_collective_ordering"};

enum { ASSERTION_COUNT = sizeof assertions / sizeof *assertions };

int weft_mpi_comm_set_info(struct weft_mpi_comm *comm, struct weft_mpi_info *info) {
    for (int i = 0; comm && i < ASSERTION_COUNT; i++) {
        char value[sizeof "false" + 1];
        if (!weft_mpi_info_read(info, assertions[i], value, sizeof value)) continue;
        if (strcmp(value, "true") == 0) comm->assertions |= 1U << i;
        if (strcmp(value, "false") == 0) comm->assertions &= ~(1U << i);
    }
    return MPI_SUCCESS;
}

int weft_mpi_comm_get_info(struct weft_mpi_comm *comm, struct weft_mpi_info **info) {
    const char *pairs[2 * ASSERTION_COUNT + 3] = {"mpi_memory_alloc_kinds", WEFT_MPI_MEMORY_KINDS};
    for (int i = 0; i < ASSERTION_COUNT; i++) {
        pairs[2 + 2 * i] = assertions[i];
        pairs[3 + 2 * i] = comm->assertions >> i & 1 ? "true" : "false";
    }
    return weft_mpi_info_from(pairs, info);
}
