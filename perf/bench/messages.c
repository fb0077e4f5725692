/* Active messages and tagged messages between the ranks of a pair. */
#include "bench/test.h"

#include <stdatomic.h>
#include <string.h>

enum { AM_ECHO, AM_COUNT, AM_ANSWER };

/* A message's one argument is the thread's number and these flags. */
enum { THREAD_BITS = 0xff, LAST_OF_BURST = 0x100, CHECK_PAYLOAD = 0x200 };
_Static_assert(MAX_THREADS - 1 <= THREAD_BITS, "a thread's number must fit");

struct conversation {
    int peer;
    uint64_t flags;
    uint64_t received;
    _Atomic uint64_t answers;
};

static struct stream *streams[MAX_THREADS];

static struct stream *stream_of(const weft_am *message) {
    return streams[message->arguments[0] & THREAD_BITS];
}

static void on_echo(const weft_am *message, void *context) {
    (void)context;
    must(weft_am_reply(message, AM_ANSWER, message->arguments, 1, message->payload,
                       message->payload_size));
}

static void on_count(const weft_am *message, void *context) {
    (void)context;
    struct stream *s = stream_of(message);
    struct conversation *talk = s->state;
    uint64_t step = talk->received++ / s->burst + 1;
    expect_stamp(s, message->payload, step);
    if (message->arguments[0] & CHECK_PAYLOAD)
        expect_pattern(s, message->payload, s->bytes, ORIGIN, step);
    if (!(message->arguments[0] & LAST_OF_BURST)) return;
    expect(s, talk->received % s->burst == 0, "a message was lost or repeated");
    must(weft_am_reply(message, AM_ANSWER, message->arguments, 1, NULL, 0));
}

static void on_answer(const weft_am *message, void *context) {
    (void)context;
    struct stream *s = stream_of(message);
    struct conversation *talk = s->state;
    uint64_t step = atomic_load_explicit(&talk->answers, memory_order_relaxed) + 1;
    if (!(message->arguments[0] & LAST_OF_BURST)) {
        expect_stamp(s, message->payload, step);
        if (message->arguments[0] & CHECK_PAYLOAD)
            expect_pattern(s, message->payload, s->bytes, ORIGIN, step);
    }
    /* Pairs with is_answered, since the handler may run on another thread. */
    atomic_store_explicit(&talk->answers, step, memory_order_release);
}

static bool is_answered(void *context) {
    struct stream *s = context;
    struct conversation *talk = s->state;
    return atomic_load_explicit(&talk->answers, memory_order_acquire) == s->steps;
}

static void prepare_am(struct stream *s) {
    static bool registered;
    if (!registered) {
        must(weft_am_register(AM_ECHO, on_echo, NULL, 0));
        must(weft_am_register(AM_COUNT, on_count, NULL, 0));
        must(weft_am_register(AM_ANSWER, on_answer, NULL, 0));
        registered = true;
    }
    struct conversation *talk = s->state = allocate(sizeof *talk);
    talk->peer = weft_team_job_rank(s->team, TARGET);
    talk->flags = s->thread;
    streams[s->thread] = s;
    stream_allocate(s, s->bytes);
}

static void step_am(struct stream *s) {
    struct conversation *talk = s->state;
    put_stamp(s->source, s->bytes, s->steps);
    must(weft_am_send(talk->peer, AM_ECHO, &talk->flags, 1, s->source, s->bytes));
    must(weft_progress_until(is_answered, s));
}

static void step_am_rate(struct stream *s) {
    struct conversation *talk = s->state;
    put_stamp(s->source, s->bytes, s->steps);
    for (size_t i = 1; i <= s->burst; i++) {
        uint64_t flags = talk->flags | (i == s->burst ? LAST_OF_BURST : 0);
        must(weft_am_send(talk->peer, AM_COUNT, &flags, 1, s->source, s->bytes));
    }
    must(weft_progress_until(is_answered, s));
}

/* A payload lasts only as long as its handler, so one more step compares all of it there. */
static void finish_am(struct stream *s) {
    struct conversation *talk = s->state;
    if (s->rank == ORIGIN) {
        talk->flags |= CHECK_PAYLOAD;
        s->steps++;
        s->test->step(s);
    }
    must(weft_barrier(s->team));
}

static void prepare_send(struct stream *s) {
    stream_allocate(s, s->bytes * s->burst);
    s->state = allocate(s->burst * sizeof(weft_request *));
}

static void step_send(struct stream *s) {
    int peer = 1 - s->rank;
    put_stamp(s->source, s->bytes, s->steps);
    if (s->rank == ORIGIN) must(weft_send(s->team, peer, 0, s->source, s->bytes));
    must(weft_receive(s->team, peer, 0, s->result, s->bytes, NULL));
    if (s->rank == TARGET) must(weft_send(s->team, peer, 0, s->source, s->bytes));
    expect_stamp(s, s->result, s->steps);
}

static void finish_send(struct stream *s) {
    expect_pattern(s, s->result, s->span, 1 - s->rank, s->steps);
}

static void step_send_rate(struct stream *s) {
    weft_request **requests = s->state;
    put_stamp(s->source, s->bytes, s->steps);
    for (size_t i = 0, at = 0; i < s->burst; i++, at += s->bytes) {
        if (s->rank == ORIGIN)
            must(weft_send_start(s->team, TARGET, 0, s->source + at, s->bytes, NULL, 0,
                                 &requests[i]));
        else
            must(weft_receive_start(s->team, ORIGIN, 0, s->result + at, s->bytes, NULL,
                                    &requests[i]));
    }
    must(weft_wait_all(s->burst, requests, NULL));
    if (s->rank == ORIGIN)
        must(weft_receive(s->team, TARGET, 0, NULL, 0, NULL));
    else
        must(weft_send(s->team, ORIGIN, 0, NULL, 0));
}

static void finish_send_rate(struct stream *s) {
    if (s->rank == TARGET) finish_send(s);
}

const struct test message_tests[] = {
    {"am", "An active message and a reply of the same size", CAST_ORIGIN, FLOOR_ROUND_TRIP,
     .granule = 1, .prepare = prepare_am, .step = step_am, .finish = finish_am},
    {"am-rate", "A burst of active messages and one reply", CAST_ORIGIN, FLOOR_ONE_WAY,
     .granule = 1, .max_burst = 256, .prepare = prepare_am, .step = step_am_rate,
     .finish = finish_am},
    {"send", "A tagged message there and back", CAST_PAIR, FLOOR_ROUND_TRIP, .granule = 1,
     .prepare = prepare_send, .step = step_send, .finish = finish_send},
    {"send-rate", "A burst of tagged messages and one reply", CAST_PAIR, FLOOR_ONE_WAY,
     .granule = 1, .max_burst = 64, .prepare = prepare_send, .step = step_send_rate,
     .finish = finish_send_rate},
    {0},
};
