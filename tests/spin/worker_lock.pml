/* src/dispatch/lock.[ch], when biased: the program takes the worker's lock with a plain store and a
 * load, and a progress thread pays for the fence with membarrier. Only one may hold the lock, and
 * each must find what the one before it wrote.
 *
 * Must fail: NO_MEMBARRIER RELAXED_LEAVE RELAXED_UNCLAIM
 */

#define INSIDE 0
#define CLAIMED 1
#define STATE 2
#define WORDS 3
#define THREADS 3
#include "memory.inc"

#define PROGRAM 0
#define TURNS 2

#ifdef BROKEN_RELAXED_LEAVE
#define LEAVE_ORDER RELAXED
#else
#define LEAVE_ORDER RELEASE
#endif
#ifdef BROKEN_RELAXED_UNCLAIM
#define UNCLAIM_ORDER RELAXED
#else
#define UNCLAIM_ORDER RELEASE
#endif

bool background_locked;
byte holders, visits;

inline lock_background() { d_step { !background_locked; background_locked = true } }
inline unlock_background() { d_step { fence; background_locked = false } }

inline use_worker() {
    d_step { holders++; assert(holders == 1 && load(STATE) == visits); visits++ }
    store(STATE, visits, RELAXED);
    holders--
}

active proctype program() {
    byte turn;
    for (turn : 1 .. TURNS) {
        store(INSIDE, true, RELAXED);
        if
        :: load(CLAIMED) -> lock_background(); unlock_background()
        :: !load(CLAIMED)
        fi;
        use_worker();
        store(INSIDE, false, LEAVE_ORDER)
    }
}

active [2] proctype progress_thread() {
    byte turn;
    for (turn : 1 .. TURNS) {
        lock_background();
        d_step { fence; memory[CLAIMED] = true }
#ifndef BROKEN_NO_MEMBARRIER
        buffer[PROGRAM].count == 0;
#endif
        if
        :: !load(INSIDE) -> use_worker(); store(CLAIMED, false, UNCLAIM_ORDER)
        :: load(INSIDE) -> d_step { fence; memory[CLAIMED] = false }
        fi;
        unlock_background()
    }
}
