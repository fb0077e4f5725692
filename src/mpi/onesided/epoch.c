/* Posting and starting. The other epochs are in window.h. */
#include <stdlib.h>

#include "communicator/group.h"
#include "onesided/window.h"

enum { SHORT_LIST = 64 };

int weft_mpi_bad_assertion(int assertion) {
    return weft_mpi_error(MPI_ERR_ASSERT, "the call does not take the assertion %d", assertion);
}

typedef weft_status opening(weft_window *window, const int *ranks, size_t count, unsigned flags);

/* Calls `open` with the group's members as ranks of the window. */
static int open_to_group(const struct weft_mpi_window *window, const struct weft_mpi_group *group,
                         unsigned flags, opening *open) {
    size_t count = (size_t)group->size;
    if (!window->group || count == 0)
        return weft_mpi_code(open(window->window, group->members, count, flags));
    int short_list[SHORT_LIST];
    int *ranks = count <= SHORT_LIST ? short_list : malloc(count * sizeof *ranks);
    int code = ranks ? MPI_SUCCESS : weft_mpi_no_memory();
    for (size_t i = 0; !code && i < count; i++) {
        ranks[i] = weft_mpi_group_rank_of(window->group, group->members[i]);
        if (ranks[i] == MPI_UNDEFINED)
            code = weft_mpi_error(MPI_ERR_GROUP, "member %zu has no part in the window", i);
    }
    if (!code) code = weft_mpi_code(open(window->window, ranks, count, flags));
    if (ranks != short_list) free(ranks);
    return code;
}

int weft_mpi_win_post(struct weft_mpi_group *group, int assertion, struct weft_mpi_window *window) {
    if (assertion & ~(MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT))
        return weft_mpi_bad_assertion(assertion);
    return open_to_group(window, group, weft_mpi_epoch_flags(assertion), weft_post);
}

int weft_mpi_win_start(struct weft_mpi_group *group, int assertion,
                       struct weft_mpi_window *window) {
    if (assertion & ~MPI_MODE_NOCHECK) return weft_mpi_bad_assertion(assertion);
    return open_to_group(window, group, weft_mpi_epoch_flags(assertion), weft_start);
}

int weft_mpi_win_test(struct weft_mpi_window *window, int *flag) {
    bool is_done = false;
    weft_status status = weft_post_test(window->window, &is_done);
    *flag = is_done;
    return weft_mpi_code(status);
}
