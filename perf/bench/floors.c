/* What the machine does without Weft. */
#include "base/clock.h"
#include "bench/connect.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SPINS_BEFORE_YIELD = 1000 };

struct line {
    _Atomic uint64_t step;
    _Atomic int core; /* the writer's; spinning on the same one would only delay it */
};

static void prepare_cache_line(struct stream *s) {
    s->window_kind = WEFT_WINDOW_SHARED;
    s->state = allocate(sizeof(void *));
    stream_open_window(s, 128);
    must(weft_window_part(s->window, 1 - s->rank, s->state, NULL, NULL));
}

/* Relaxed: the core is only a hint, and the step is the only data. */
static void pass_ball(struct line *line, uint64_t step) {
    atomic_store_explicit(&line->core, sched_getcpu(), memory_order_relaxed);
    atomic_store_explicit(&line->step, step, memory_order_relaxed);
}

static void step_cache_line(struct stream *s) {
    struct line *mine = (struct line *)s->memory, *theirs = *(void **)s->state;
    bool shares_core = atomic_load_explicit(&mine->core, memory_order_relaxed) == sched_getcpu();
    unsigned spins = shares_core ? SPINS_BEFORE_YIELD : 0;
    if (s->rank == ORIGIN) pass_ball(theirs, s->steps);
    while (atomic_load_explicit(&mine->step, memory_order_relaxed) != s->steps)
        spins++ < SPINS_BEFORE_YIELD ? weft_pause() : weft_yield();
    if (s->rank == TARGET) pass_ball(theirs, s->steps);
}

static void prepare_memcpy(struct stream *s) { stream_allocate(s, s->bytes * s->burst); }

static void step_memcpy(struct stream *s) {
    put_stamp(s->source, s->bytes, s->steps);
    for (size_t i = 0; i < s->burst; i++) {
        size_t at = scattered(s, i);
        memcpy(s->result + at, s->source + at, s->bytes);
    }
}

static void finish_memcpy(struct stream *s) {
    if (s->rank == ORIGIN) expect_pattern(s, s->result, s->span, ORIGIN, s->steps);
}

static int socket_of(const struct stream *s) { return *(int *)s->state; }

static void prepare_tcp(struct stream *s) {
    int *connection = s->state = allocate(sizeof *connection);
    *connection = connect_pair(s->team);
    s->unavailable = *connection < 0;
    stream_allocate(s, s->bytes * s->burst);
}

static void transfer(const struct stream *s, bool sends, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t moved = sends ? send(socket_of(s), s->source + done, bytes - done, MSG_NOSIGNAL)
                              : recv(socket_of(s), s->result + done, bytes - done, 0);
        if (moved > 0)
            done += (size_t)moved;
        else if (moved < 0 && (errno == EAGAIN || errno == EINTR))
            weft_yield();
        else
            die("the plain TCP connection broke: %s", moved ? strerror(errno) : "it was closed");
    }
}

static void exchange(struct stream *s, size_t bytes_back) {
    put_stamp(s->source, s->bytes, s->steps);
    transfer(s, s->rank == ORIGIN, s->span);
    transfer(s, s->rank == TARGET, bytes_back);
}

static void step_tcp(struct stream *s) { exchange(s, s->span); }

static void step_tcp_one_way(struct stream *s) { exchange(s, 1); }

static void finish_tcp(struct stream *s) {
    if (s->rank == TARGET && s->steps) expect_pattern(s, s->result, s->span, ORIGIN, s->steps);
    if (!s->unavailable) close(socket_of(s));
}

const struct test floor_tests[] = {
    {"cache-line", "Without Weft: a counter there and back through shared memory", CAST_PAIR,
     .bytes = 8, .needs_one_node = true, .prepare = prepare_cache_line, .step = step_cache_line},
    {"memcpy", "Without Weft: a copy within one process", CAST_ORIGIN, .granule = 1,
     .needs_one_node = true, .prepare = prepare_memcpy, .step = step_memcpy,
     .finish = finish_memcpy},
    {"tcp", "Without Weft: the data there and back on a socket", CAST_PAIR, .granule = 1,
     .prepare = prepare_tcp, .step = step_tcp, .finish = finish_tcp},
    {"tcp-one-way", "Without Weft: the data on a socket, and one byte back", CAST_PAIR,
     .granule = 1, .prepare = prepare_tcp, .step = step_tcp_one_way, .finish = finish_tcp},
    {0},
};
