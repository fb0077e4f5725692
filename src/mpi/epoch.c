/* Synchronization on windows. Calls that name MPI_PROC_NULL do nothing. */
#include <stdlib.h>

#include "group.h"
#include "window.h"

enum {
    FENCE_ASSERTIONS = MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED,
    POST_ASSERTIONS = MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT,
    SHORT_LIST = 64
};

__attribute__((cold)) static int raise_bad_assertion(const struct weft_mpi_window *window,
                                                     const char *function, int assertion) {
    int code = weft_mpi_error(MPI_ERR_ASSERT, "the call does not take the assertion %d", assertion);
    return weft_mpi_raise_on(&window->object, function, code);
}

static inline int on_window(const char *function, MPI_Win handle,
                            weft_status (*call)(weft_window *window)) {
    const struct weft_mpi_window *window = weft_mpi_window_of(handle);
    if (!window) return weft_mpi_raise_bad_window(function, handle);
    return weft_mpi_window_result(window, function, call(window->window));
}

static inline int on_target(const char *function, MPI_Win handle, int rank,
                            weft_status (*call)(weft_window *window, int target)) {
    const struct weft_mpi_window *window = weft_mpi_window_of(handle);
    if (!window) return weft_mpi_raise_bad_window(function, handle);
    if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
    return weft_mpi_window_result(window, function, call(window->window, rank));
}

int MPI_Win_lock(int lock_type, int rank, int assertion, MPI_Win win) {
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    if (!window) return weft_mpi_raise_bad_window(__func__, win);
    if (lock_type != MPI_LOCK_EXCLUSIVE && lock_type != MPI_LOCK_SHARED)
        return weft_mpi_raise_on(&window->object, __func__,
                                 weft_mpi_error(MPI_ERR_LOCKTYPE, "no lock type %d", lock_type));
    if (assertion & ~MPI_MODE_NOCHECK) return raise_bad_assertion(window, __func__, assertion);
    if (rank == MPI_PROC_NULL) return MPI_SUCCESS;
    weft_lock_mode mode = lock_type == MPI_LOCK_SHARED ? WEFT_LOCK_SHARED : WEFT_LOCK_EXCLUSIVE;
    return weft_mpi_window_result(
        window, __func__, weft_lock(window->window, rank, mode, weft_mpi_epoch_flags(assertion)));
}

int MPI_Win_unlock(int rank, MPI_Win win) { return on_target(__func__, win, rank, weft_unlock); }

int MPI_Win_lock_all(int assertion, MPI_Win win) {
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    if (!window) return weft_mpi_raise_bad_window(__func__, win);
    if (assertion & ~MPI_MODE_NOCHECK) return raise_bad_assertion(window, __func__, assertion);
    return weft_mpi_window_result(window, __func__,
                                  weft_lock_all(window->window, weft_mpi_epoch_flags(assertion)));
}

int MPI_Win_unlock_all(MPI_Win win) { return on_window(__func__, win, weft_unlock_all); }

int MPI_Win_flush(int rank, MPI_Win win) { return on_target(__func__, win, rank, weft_flush); }

int MPI_Win_flush_all(MPI_Win win) { return on_window(__func__, win, weft_flush_all); }

int MPI_Win_flush_local(int rank, MPI_Win win) {
    return on_target(__func__, win, rank, weft_flush_local);
}

int MPI_Win_flush_local_all(MPI_Win win) { return on_window(__func__, win, weft_flush_local_all); }

int MPI_Win_sync(MPI_Win win) { return on_window(__func__, win, weft_sync); }

int MPI_Win_fence(int assertion, MPI_Win win) {
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    if (!window) return weft_mpi_raise_bad_window(__func__, win);
    if (assertion & ~FENCE_ASSERTIONS) return raise_bad_assertion(window, __func__, assertion);
    return weft_mpi_window_result(window, __func__,
                                  weft_fence(window->window, weft_mpi_epoch_flags(assertion)));
}

typedef weft_status opening(weft_window *window, const int *ranks, size_t count, unsigned flags);

/* Calls `open` with the group's members as ranks of the window. */
static int open_to_group(const struct weft_mpi_window *window, MPI_Group handle, unsigned flags,
                         opening *open) {
    const struct weft_mpi_group *group = weft_mpi_group_of(handle);
    if (!group) return weft_mpi_bad_handle(WEFT_MPI_GROUP, handle);
    size_t count = (size_t)group->size;
    if (!window->ranks || count == 0)
        return weft_mpi_code(open(window->window, group->members, count, flags));
    int short_list[SHORT_LIST];
    int *ranks = count <= SHORT_LIST ? short_list : malloc(count * sizeof *ranks);
    int code = ranks ? MPI_SUCCESS : weft_mpi_no_memory();
    for (size_t i = 0; !code && i < count; i++) {
        ranks[i] = window->ranks[group->members[i]];
        if (ranks[i] == MPI_UNDEFINED)
            code = weft_mpi_error(MPI_ERR_GROUP, "member %zu has no part in the window", i);
    }
    if (!code) code = weft_mpi_code(open(window->window, ranks, count, flags));
    if (ranks != short_list) free(ranks);
    return code;
}

int MPI_Win_post(MPI_Group group, int assertion, MPI_Win win) {
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    if (!window) return weft_mpi_raise_bad_window(__func__, win);
    if (assertion & ~POST_ASSERTIONS) return raise_bad_assertion(window, __func__, assertion);
    int code = open_to_group(window, group, weft_mpi_epoch_flags(assertion), weft_post);
    return weft_mpi_raise_on(&window->object, __func__, code);
}

int MPI_Win_start(MPI_Group group, int assertion, MPI_Win win) {
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    if (!window) return weft_mpi_raise_bad_window(__func__, win);
    if (assertion & ~MPI_MODE_NOCHECK) return raise_bad_assertion(window, __func__, assertion);
    int code = open_to_group(window, group, weft_mpi_epoch_flags(assertion), weft_start);
    return weft_mpi_raise_on(&window->object, __func__, code);
}

int MPI_Win_complete(MPI_Win win) { return on_window(__func__, win, weft_complete); }

int MPI_Win_wait(MPI_Win win) { return on_window(__func__, win, weft_post_wait); }

int MPI_Win_test(MPI_Win win, int *flag) {
    const struct weft_mpi_window *window = weft_mpi_window_of(win);
    if (!window) return weft_mpi_raise_bad_window(__func__, win);
    if (!flag) return weft_mpi_raise_null(&window->object, __func__, "flag");
    bool is_done = false;
    weft_status status = weft_post_test(window->window, &is_done);
    *flag = is_done;
    return weft_mpi_window_result(window, __func__, status);
}
