/* Performance variables. */
#include "cases.h"

#include <pthread.h>

enum { BYTES = 1000 };

static MPI_T_pvar_handle handle_of(MPI_T_pvar_session session, const char *name, int class) {
    int index, count = 0;
    MPI_T_pvar_handle handle;
    WORKS(MPI_T_pvar_get_index(name, class, &index));
    WORKS(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    CHECK_EQUAL(count, 1);
    return handle;
}

static unsigned long long value_of(MPI_T_pvar_session session, MPI_T_pvar_handle handle) {
    unsigned long long value;
    WORKS(MPI_T_pvar_read(session, handle, &value));
    return value;
}

static void exchange(void) {
    char data[BYTES] = "";
    OK(MPI_Sendrecv_replace(data, BYTES, MPI_CHAR, !world_rank, 0, !world_rank, 0, MPI_COMM_WORLD,
                            MPI_STATUS_IGNORE));
}

void measure_traffic(void) {
    MPI_T_pvar_session session, other;
    WORKS(MPI_T_pvar_session_create(&session));
    WORKS(MPI_T_pvar_session_create(&other));
    MPI_T_pvar_handle sent = handle_of(session, "shm_bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_T_pvar_handle also = handle_of(other, "shm_bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);
    exchange();
    CHECK_EQUAL(value_of(session, sent), 0);

    WORKS(MPI_T_pvar_start(session, sent));
    WORKS(MPI_T_pvar_start(other, MPI_T_PVAR_ALL_HANDLES));
    exchange();
    WORKS(MPI_T_pvar_start(session, sent));
    WORKS(MPI_T_pvar_stop(session, sent));
    unsigned long long once = value_of(session, sent);
    CHECK(once >= BYTES && once < 2 * BYTES);
    exchange();
    CHECK_EQUAL(value_of(session, sent), once);

    unsigned long long value;
    WORKS(MPI_T_pvar_readreset(other, also, &value));
    CHECK(value >= 2 * BYTES && value_of(other, also) < BYTES);
    WORKS(MPI_T_pvar_write(other, also, &(unsigned long long){50 * BYTES}));
    exchange();
    CHECK_EQUAL(value_of(other, also) / BYTES, 51);
    WORKS(MPI_T_pvar_reset(session, MPI_T_PVAR_ALL_HANDLES));
    CHECK(value_of(session, sent) == 0 && value_of(other, also) > 0);
    WORKS(MPI_T_pvar_session_free(&session));
    WORKS(MPI_T_pvar_session_free(&other));
}

void measure_peak(void) {
    MPI_T_pvar_session session;
    WORKS(MPI_T_pvar_session_create(&session));
    MPI_T_pvar_handle peak =
        handle_of(session, "unmatched_memory_peak", MPI_T_PVAR_CLASS_HIGHWATERMARK);
    GIVES(MPI_T_pvar_stop(session, peak), MPI_T_ERR_PVAR_NO_STARTSTOP);
    GIVES(MPI_T_pvar_reset(session, peak), MPI_T_ERR_PVAR_NO_WRITE);
    WORKS(MPI_T_pvar_stop(session, MPI_T_PVAR_ALL_HANDLES));
    WORKS(MPI_T_pvar_reset(session, MPI_T_PVAR_ALL_HANDLES));

    static char data[2][8 * BYTES];
    MPI_Request send;
    OK(MPI_Isend(data[0], 8 * BYTES, MPI_CHAR, !world_rank, 1, MPI_COMM_WORLD, &send));
    OK(MPI_Probe(!world_rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Recv(data[1], 8 * BYTES, MPI_CHAR, !world_rank, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Wait(&send, MPI_STATUS_IGNORE));
    CHECK(value_of(session, peak) >= 8 * BYTES);
    WORKS(MPI_T_pvar_session_free(&session));
}

void refuse_stale_handles(void) {
    MPI_T_pvar_session session, other;
    WORKS(MPI_T_pvar_session_create(&session));
    WORKS(MPI_T_pvar_session_create(&other));
    MPI_T_pvar_handle handle = handle_of(session, "sleep_ns", MPI_T_PVAR_CLASS_TIMER);
    MPI_T_pvar_handle stale = handle;
    unsigned long long value;
    int index;
    GIVES(MPI_T_pvar_get_index("sleep_ns", MPI_T_PVAR_CLASS_COUNTER, &index),
          MPI_T_ERR_INVALID_NAME);
    GIVES(MPI_T_pvar_handle_alloc(session, -1, NULL, &stale, &index), MPI_T_ERR_INVALID_INDEX);
    GIVES(MPI_T_pvar_read(other, handle, &value), MPI_T_ERR_INVALID_HANDLE);
    GIVES(MPI_T_pvar_read(session, MPI_T_PVAR_ALL_HANDLES, &value), MPI_T_ERR_INVALID_HANDLE);
    WORKS(MPI_T_pvar_handle_free(session, &handle));
    CHECK(handle == MPI_T_PVAR_HANDLE_NULL);
    GIVES(MPI_T_pvar_start(session, stale), MPI_T_ERR_INVALID_HANDLE);
    GIVES(MPI_T_pvar_handle_free(session, &stale), MPI_T_ERR_INVALID_HANDLE);

    MPI_T_pvar_session freed = session;
    WORKS(MPI_T_pvar_session_free(&session));
    CHECK(session == MPI_T_PVAR_SESSION_NULL);
    GIVES(MPI_T_pvar_stop(freed, MPI_T_PVAR_ALL_HANDLES), MPI_T_ERR_INVALID_SESSION);
    WORKS(MPI_T_pvar_session_free(&other));
}

static void *keep_measuring(void *session) {
    for (unsigned long long i = 0; i < 1000; i++) {
        int provided;
        WORKS(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided));
        MPI_T_pvar_handle handle = handle_of(session, "shm_frames_sent", MPI_T_PVAR_CLASS_COUNTER);
        WORKS(MPI_T_pvar_write(session, handle, &i));
        CHECK_EQUAL(value_of(session, handle), i);
        WORKS(MPI_T_pvar_handle_free(session, &handle));
        WORKS(MPI_T_finalize());
    }
    return NULL;
}

void measure_in_threads(void) {
    MPI_T_pvar_session session;
    WORKS(MPI_T_pvar_session_create(&session));
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) CHECK(!pthread_create(&threads[i], NULL, keep_measuring, session));
    for (int i = 0; i < 100; i++) exchange();
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    WORKS(MPI_T_pvar_session_free(&session));
}
