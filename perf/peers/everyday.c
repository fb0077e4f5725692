/* What ordinary MPI programs spend their time on: messages, collectives, active-target epochs,
 * threads and set-up calls. Plain MPI, so that one source measures every implementation.
 * Usage: everyday CASE. Prints "CASE VALUE us"; exits 1 on a wrong result. Needs an even number of
 * ranks, since each rank's partner is half the job away. */
#define _POSIX_C_SOURCE 200809L
#include "timing.h"

#include <pthread.h>
#include <stdint.h>
#include <string.h>

enum { KIB = 128, MIB = 1 << 17 }; /* in 8-byte words */
enum { ROOM = 8 * MIB, FLIGHT = 64, BURST = 4096, EDGE = 64, THREADS = 2 };
enum { PUT_ROUNDS = 16, STREAM_ROUNDS = 64 }; /* of each thread in a step */
#define WORLD MPI_COMM_WORLD

static int rank, size, partner, words;
static int first; /* whether this rank is in the job's first half */
static double *out, *in, *memory;
static double serial; /* the step's number, which is also its data */
static MPI_Win win;
static MPI_Group partner_group;
static MPI_Datatype face;
static MPI_Comm thread_comms[THREADS];

/* Writes each cache line, as a program that has just computed its data would have. */
static void fill(double *data, int count) {
    for (int i = 0; i < count; i += 8) data[i] = serial;
    data[count - 1] = serial;
}

/* Reads each cache line, so that no implementation gains by leaving the data far away. */
static void check(const double *data, int count, double expected) {
    int right = data[count - 1] == expected;
    for (int i = 0; i < count; i += 8) right &= data[i] == expected;
    require(right, "data");
}

static void pingpong(void) {
    for (int turn = 0; turn < 2; turn++) {
        if (turn != first) {
            fill(out, words);
            MPI_Send(out, words, MPI_DOUBLE, partner, 0, WORLD);
        } else {
            MPI_Recv(in, words, MPI_DOUBLE, partner, 0, WORLD, MPI_STATUS_IGNORE);
            check(in, words, serial);
        }
    }
}

static void stream_on(MPI_Comm comm, double *data) {
    MPI_Request requests[FLIGHT];
    for (int i = 0; i < FLIGHT; i++) {
        double *piece = data + i * words;
        if (first) {
            fill(piece, words);
            MPI_Isend(piece, words, MPI_DOUBLE, partner, i, comm, &requests[i]);
        } else {
            MPI_Irecv(piece, words, MPI_DOUBLE, partner, i, comm, &requests[i]);
        }
    }
    MPI_Waitall(FLIGHT, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; !first && i < FLIGHT; i++) check(data + i * words, words, serial);
    if (first)
        MPI_Recv(NULL, 0, MPI_BYTE, partner, FLIGHT, comm, MPI_STATUS_IGNORE);
    else
        MPI_Send(NULL, 0, MPI_BYTE, partner, FLIGHT, comm);
}

static void stream(void) { stream_on(WORLD, out); }

static void exchange(void) {
    fill(out, words);
    MPI_Sendrecv(out, words, MPI_DOUBLE, partner, 0, in, words, MPI_DOUBLE, partner, 0, WORLD,
                 MPI_STATUS_IGNORE);
    check(in, words, serial);
}

/* The face of a cube whose elements lie furthest apart. */
static void halo(void) {
    int last = (EDGE * EDGE - 1) * (EDGE + 2);
    out[0] = out[last] = serial;
    MPI_Sendrecv(out, 1, face, partner, 0, in, 1, face, partner, 0, WORLD, MPI_STATUS_IGNORE);
    require(in[0] == serial && in[last] == serial, "halo");
}

/* The receiver posts, then computes for 2 ms. Only the sender's wait is timed. */
static double sender_waited;
static void busy_receiver(void) {
    MPI_Request request;
    if (first)
        fill(out, words);
    else
        MPI_Irecv(in, words, MPI_DOUBLE, partner, 0, WORLD, &request);
    MPI_Barrier(WORLD);
    double start = now();
    while (now() - start < (first ? 1e-4 : 2e-3)) continue;
    start = now();
    if (first)
        MPI_Send(out, words, MPI_DOUBLE, partner, 0, WORLD);
    else
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    sender_waited += now() - start;
    if (!first) check(in, words, serial);
}

static void allreduce(void) {
    fill(out, words);
    MPI_Allreduce(out, in, words, MPI_DOUBLE, MPI_SUM, WORLD);
    check(in, words, size * serial);
}

static void iallreduce(void) {
    MPI_Request request;
    fill(out, words);
    MPI_Iallreduce(out, in, words, MPI_DOUBLE, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check(in, words, size * serial);
}

/* Roots take turns, so that nobody runs far ahead. */
static int root(void) { return (int)((int64_t)serial % size); }

static void reduce(void) {
    fill(out, words);
    MPI_Reduce(out, in, words, MPI_DOUBLE, MPI_SUM, root(), WORLD);
    if (rank == root()) check(in, words, size * serial);
}

static void bcast(void) {
    if (rank == root()) fill(in, words);
    MPI_Bcast(in, words, MPI_DOUBLE, root(), WORLD);
    check(in, words, serial);
}

static void allgather(void) {
    fill(out, words);
    MPI_Allgather(out, words, MPI_DOUBLE, in, words, MPI_DOUBLE, WORLD);
    for (int r = 0; r < size; r++) check(in + r * words, words, serial);
}

static void alltoall(void) {
    for (int r = 0; r < size; r++) fill(out + r * words, words);
    MPI_Alltoall(out, words, MPI_DOUBLE, in, words, MPI_DOUBLE, WORLD);
    for (int r = 0; r < size; r++) check(in + r * words, words, serial);
}

static void reduce_scatter(void) {
    for (int r = 0; r < size; r++) fill(out + r * words, words);
    MPI_Reduce_scatter_block(out, in, words, MPI_DOUBLE, MPI_SUM, WORLD);
    check(in, words, size * serial);
}

/* Puts alternate between two places, so that a check never races with the next put. */
static int place(void) { return (int)((int64_t)serial % 2) * words; }

static void fence(void) {
    fill(out, words);
    MPI_Put(out, words, MPI_DOUBLE, partner, place(), words, MPI_DOUBLE, win);
    MPI_Win_fence(0, win);
    check(memory + place(), words, serial);
}

static void post_start(void) {
    fill(out, words);
    MPI_Win_post(partner_group, 0, win);
    MPI_Win_start(partner_group, 0, win);
    MPI_Put(out, words, MPI_DOUBLE, partner, place(), words, MPI_DOUBLE, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    check(memory + place(), words, serial);
}

static void get(void) {
    if (!first) return;
    fill(in, words);
    MPI_Get(in, words, MPI_DOUBLE, partner, 0, words, MPI_DOUBLE, win);
    MPI_Win_flush(partner, win);
    check(in, words, -1);
}

static void get_burst(void) {
    if (!first) return;
    fill(in, BURST);
    for (int i = 0; i < BURST; i++)
        MPI_Get(in + i, 1, MPI_DOUBLE, partner, (i * 40503) % MIB, 1, MPI_DOUBLE, win);
    MPI_Win_flush(partner, win);
    check(in, BURST, -1);
}

/* Threads of the first rank put into the partner's window, which sleeps meanwhile. */
static void *put_rounds(void *number) {
    int at = (int)(intptr_t)number * BURST;
    for (int round = 0; round < PUT_ROUNDS; round++) {
        for (int i = 0; i < BURST; i++)
            MPI_Put(&serial, 1, MPI_DOUBLE, partner, at + i, 1, MPI_DOUBLE, win);
        MPI_Win_flush(partner, win);
    }
    return NULL;
}

static void *stream_rounds(void *number) {
    intptr_t n = (intptr_t)number;
    for (int round = 0; round < STREAM_ROUNDS; round++) stream_on(thread_comms[n], out + n * MIB);
    return NULL;
}

static void in_threads(void *(*work)(void *)) {
    pthread_t threads[THREADS];
    for (intptr_t n = 0; n < THREADS; n++) pthread_create(&threads[n], NULL, work, (void *)n);
    for (int n = 0; n < THREADS; n++) pthread_join(threads[n], NULL);
}

static void threads_put(void) {
    if (!first) return;
    in_threads(put_rounds);
    MPI_Get(in, THREADS * BURST, MPI_DOUBLE, partner, 0, THREADS * BURST, MPI_DOUBLE, win);
    MPI_Win_flush(partner, win);
    check(in, THREADS * BURST, serial);
}

static void threads_stream(void) { in_threads(stream_rounds); }

static void comm_split(void) {
    MPI_Comm comm;
    int new_rank;
    MPI_Comm_split(WORLD, 0, -rank, &comm);
    MPI_Comm_rank(comm, &new_rank);
    require(new_rank == size - 1 - rank, "split");
    MPI_Comm_free(&comm);
}

static void win_allocate(void) {
    MPI_Win made;
    double *base;
    MPI_Win_allocate(8 * words, 8, MPI_INFO_NULL, WORLD, &base, &made);
    fill(base, words);
    MPI_Win_free(&made);
}

enum { LOCKED = 1, FENCED = 2, ACTIVE = 4, MULTIPLE = 8, OWN_MEMORY = 16 };
enum { WINDOW = LOCKED | FENCED | ACTIVE };

static const struct bench {
    const char *name;
    void (*step)(void);
    int words, operations, needs;
} benches[] = {
    {"pingpong_1k", pingpong, KIB, 1, 0},
    {"pingpong_16k", pingpong, 16 * KIB, 1, 0},
    {"pingpong_256k", pingpong, 256 * KIB, 1, 0},
    {"pingpong_4m", pingpong, 4 * MIB, 1, 0},
    {"stream_8", stream, 1, FLIGHT, 0},
    {"stream_4k", stream, 4 * KIB, FLIGHT, 0},
    {"stream_128k", stream, 128 * KIB, FLIGHT, 0},
    {"exchange_64k", exchange, 64 * KIB, 1, 0},
    {"halo_strided", halo, 1, 1, 0},
    {"busy_receiver", busy_receiver, 256 * KIB, 1, 0},
    {"allreduce_8", allreduce, 1, 1, 0},
    {"allreduce_8k", allreduce, 8 * KIB, 1, 0},
    {"allreduce_4m", allreduce, 4 * MIB, 1, 0},
    {"iallreduce_8", iallreduce, 1, 1, 0},
    {"reduce_1m", reduce, MIB, 1, 0},
    {"bcast_8", bcast, 1, 1, 0},
    {"bcast_1m", bcast, MIB, 1, 0},
    {"allgather_64k", allgather, 64 * KIB, 1, 0},
    {"alltoall_64", alltoall, 8, 1, 0},
    {"alltoall_256k", alltoall, 256 * KIB, 1, 0},
    {"redscat_256k", reduce_scatter, 256 * KIB, 1, 0},
    {"fence_4k", fence, 4 * KIB, 1, FENCED},
    {"post_start_4k", post_start, 4 * KIB, 1, ACTIVE},
    {"get_1m_own", get, MIB, 1, LOCKED | OWN_MEMORY},
    {"get_burst_own", get_burst, 1, BURST, LOCKED | OWN_MEMORY},
    {"multiple_ping", pingpong, 1, 1, MULTIPLE},
    {"threads_put", threads_put, 1, THREADS *PUT_ROUNDS *BURST, LOCKED | MULTIPLE},
    {"threads_stream", threads_stream, 1, THREADS *STREAM_ROUNDS *FLIGHT, MULTIPLE},
    {"comm_split", comm_split, 1, 1, 0},
    {"win_allocate", win_allocate, 64 * KIB, 1, 0},
};

static void (*step)(void);

static double run_steps(long steps) {
    MPI_Barrier(WORLD);
    double start = now();
    sender_waited = 0;
    for (long i = 0; i < steps; i++) {
        serial++;
        step();
    }
    MPI_Barrier(WORLD);
    return step == busy_receiver ? sender_waited : now() - start;
}

static void open_window(int needs) {
    if (needs & OWN_MEMORY) {
        memory = malloc(8 * MIB);
        MPI_Win_create(memory, 8 * MIB, 8, MPI_INFO_NULL, WORLD, &win);
    } else {
        MPI_Win_allocate(8 * MIB, 8, MPI_INFO_NULL, WORLD, &memory, &win);
    }
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    for (int i = 0; i < MIB; i++) memory[i] = -1;
    MPI_Win_unlock(rank, win);
    MPI_Barrier(WORLD);
    if (needs & LOCKED) MPI_Win_lock_all(0, win);
    if (needs & FENCED) MPI_Win_fence(0, win);
}

static void close_window(int needs) {
    if (needs & LOCKED) MPI_Win_unlock_all(win);
    if (needs & FENCED) MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_free(&win);
    if (needs & OWN_MEMORY) free(memory);
}

static void set_up(const struct bench *b) {
    partner = (rank + size / 2) % size;
    first = rank < size / 2;
    words = b->words;
    size_t blocks = (size_t)size * (size_t)words, room = blocks > ROOM ? blocks : ROOM;
    out = calloc(room, sizeof *out);
    in = calloc(room, sizeof *in);

    MPI_Group world_group;
    MPI_Comm_group(WORLD, &world_group);
    MPI_Group_incl(world_group, 1, &partner, &partner_group);
    MPI_Group_free(&world_group);
    MPI_Type_vector(EDGE * EDGE, 1, EDGE + 2, MPI_DOUBLE, &face);
    MPI_Type_commit(&face);
    for (int n = 0; n < THREADS; n++) MPI_Comm_dup(WORLD, &thread_comms[n]);
    if (b->needs & WINDOW) open_window(b->needs);
}

static void tear_down(const struct bench *b) {
    if (b->needs & WINDOW) close_window(b->needs);
    for (int n = 0; n < THREADS; n++) MPI_Comm_free(&thread_comms[n]);
    MPI_Type_free(&face);
    MPI_Group_free(&partner_group);
    free(out);
    free(in);
}

int main(int argc, char **argv) {
    const struct bench *b = NULL;
    for (size_t i = 0; argc > 1 && i < sizeof benches / sizeof *benches; i++)
        if (strcmp(argv[1], benches[i].name) == 0) b = &benches[i];
    if (!b) {
        fprintf(stderr, "usage: everyday CASE\n");
        return 2;
    }
    int level = b->needs & MULTIPLE ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, provided;
    MPI_Init_thread(&argc, &argv, level, &provided);
    require(provided >= level, "thread level");
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (size % 2 == 0) {
        set_up(b);
        step = b->step;
        double seconds = time_steps(run_steps, WORLD);
        if (rank == 0) printf("%s %.4f us\n", b->name, 1e6 * seconds / b->operations);
        tear_down(b);
    } else if (rank == 0) {
        fprintf(stderr, "everyday: it needs an even number of ranks\n");
    }
    MPI_Finalize();
    return size % 2 == 0 ? 0 : 2;
}
