#include "message/freed.h"

#include "request/composite.h"

static atomic_size_t *counter_of(struct weft_mpi_session *session) {
    static atomic_size_t of_world_model;
    return session ? &session->freed_sends : &of_world_model;
}

static void count_off(const weft_request_info *info, void *counter) {
    (void)info;
    --*(atomic_size_t *)counter;
}

/* The test also runs the callbacks of earlier sends, which would otherwise pile up. */
void weft_mpi_watch_freed_send(const struct weft_mpi_comm *comm, weft_request *send) {
    atomic_size_t *counter = counter_of(comm ? weft_mpi_session_of(comm->session) : NULL);
    weft_test(&send, &(bool){false}, NULL);
    if (!send) return;
    ++*counter;
    weft_mpi_when_done(send, count_off, counter);
}

static bool is_zero(void *counter) { return *(atomic_size_t *)counter == 0; }

int weft_mpi_await_freed_sends(struct weft_mpi_session *session) {
    atomic_size_t *counter = counter_of(session);
    return is_zero(counter) ? MPI_SUCCESS : weft_mpi_code(weft_progress_until(is_zero, counter));
}
