/* src/collective/node/area.h: a member posts four times through one slot, in two collectives. The
 * other reads the first and the third post, and sleeps while it waits for them. It must get each
 * whole, and wake.
 *
 * Must fail: POST_WITHOUT_RELEASE SERIAL_BEFORE_ROUND END_WITH_OLD_ROUND WATCHERS_WITHOUT_FENCE
 */

#define ARMED 0
#define RINGS 1
#define DATA 2
#define SLOT_SERIAL 3
#define SLOT_ROUND 4
#define READER_SERIAL 5
#define READER_ROUND 6
#define WATCHED 7
#define WORDS 8
#define THREADS 2
#include "memory.inc"
#include "doorbell.inc"

#ifdef BROKEN_POST_WITHOUT_RELEASE
#define POST_ORDER RELAXED
#else
#define POST_ORDER RELEASE
#endif

/* Waits until the reader has passed that round. It looks only when that may succeed, since Spin
 * would not report a thread that spins for ever. */
inline claim(serial, round) {
    do
    :: memory[READER_SERIAL] > serial ||
       memory[READER_SERIAL] == serial && memory[READER_ROUND] > round;
       seen = load(READER_SERIAL);
       if
       :: seen > serial || (seen == serial && load(READER_ROUND) > round) -> break
       :: else
       fi
    od;
    seen = 0
}

inline post(serial, round, data) {
    store(DATA, data, RELAXED);
#ifdef BROKEN_SERIAL_BEFORE_ROUND
    store(SLOT_SERIAL, serial, POST_ORDER);
    store(SLOT_ROUND, round, POST_ORDER);
#else
    store(SLOT_ROUND, round, POST_ORDER);
    store(SLOT_SERIAL, serial, POST_ORDER);
#endif
#ifndef BROKEN_WATCHERS_WITHOUT_FENCE
    fence;
#endif
    if
    :: load(WATCHED) -> d_step { fence; memory[WATCHED] = false } wake()
    :: !load(WATCHED)
    fi
}

active proctype poster() {
    byte seen;
    post(1, 1, 1);
    claim(1, 1);
    post(2, 0, 2);
    claim(2, 0);
    post(2, 1, 3);
    claim(2, 1);
    post(2, 2, 4)
}

inline await(serial, round, data) {
    do
    :: arm(ticket);
       d_step { fence; memory[WATCHED] = true }
       seen = load(SLOT_SERIAL);
       if
       :: seen == serial && load(SLOT_ROUND) == round -> break
       :: else -> wait_while(ticket)
       fi
    od;
    assert(load(DATA) == data)
}

active proctype reader() {
    byte seen, ticket;
    store(READER_SERIAL, 1, RELAXED);
    await(1, 1, 1);
    store(READER_ROUND, 2, RELEASE);
#ifndef BROKEN_END_WITH_OLD_ROUND
    store(READER_ROUND, 0, RELAXED);
#endif
    store(READER_SERIAL, 2, RELEASE);
    store(READER_ROUND, 1, RELEASE);
    await(2, 1, 3);
    store(READER_ROUND, 2, RELEASE)
}
