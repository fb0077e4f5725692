/* src/dispatch/engine.[ch], biased: the program enters with a plain store and a load, and a helper
 * pays for the fence with membarrier. Only one may be inside, and each must find what the one
 * before it wrote.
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

bool helper_turn;
byte holders, visits;

inline lock_turn() { d_step { !helper_turn; helper_turn = true } }
inline unlock_turn() { d_step { fence; helper_turn = false } }

inline use_engine() {
    d_step { holders++; assert(holders == 1 && load(STATE) == visits); visits++ }
    store(STATE, visits, RELAXED);
    holders--
}

active proctype program() {
    byte turn;
    for (turn : 1 .. TURNS) {
        store(INSIDE, true, RELAXED);
        if
        :: load(CLAIMED) -> lock_turn(); unlock_turn()
        :: !load(CLAIMED)
        fi;
        use_engine();
        store(INSIDE, false, LEAVE_ORDER)
    }
}

active [2] proctype helper() {
    byte turn;
    for (turn : 1 .. TURNS) {
        lock_turn();
        d_step { fence; memory[CLAIMED] = true }
#ifndef BROKEN_NO_MEMBARRIER
        buffer[PROGRAM].count == 0;
#endif
        if
        :: !load(INSIDE) -> use_engine(); store(CLAIMED, false, UNCLAIM_ORDER)
        :: load(INSIDE) -> d_step { fence; memory[CLAIMED] = false }
        fi;
        unlock_turn()
    }
}
