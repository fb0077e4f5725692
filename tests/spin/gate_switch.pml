/* src/rma/lock/gate_switch.c: a node is switched to the gate while a neighbour takes and releases
 * two exclusive locks in turn. When the switch ends, the neighbour must hold no lock that the gate
 * does not know of. And it must end even if the neighbour makes no progress after it has unlocked.
 *
 * Must fail: NO_FENCE_AFTER_LOCKING NO_FENCE_AFTER_UNLOCKING CONFIRMS_BEFORE_COUNTED
 */

#define COUNT 0
#define FLAG 1
#define WORDS 2
#define THREADS 2
#include "memory.inc"

/* Records in flight. */
bool switch_notice, count_in_request, counted_notice, confirmation;

bool is_switched, owes_confirmation, is_inside; /* the neighbour's own state */
bool gate_knows, holds_lock;                    /* for the check */

inline confirm() {
    confirmation = confirmation || owes_confirmation;
    owes_confirmation = false
}

inline switch_rank(has_locks) {
    if
    :: !is_switched ->
       is_switched = true;
       owes_confirmation = true;
       if
       :: has_locks ->
          is_inside = true;
          count_in_request = true
#ifdef BROKEN_CONFIRMS_BEFORE_COUNTED
          ; confirm()
#endif
       :: else -> confirm()
       fi
    :: else
    fi
}

active proctype neighbour() {
    byte round;
    for (round : 1 .. 2) {
        store(COUNT, 1, RELAXED);
#ifndef BROKEN_NO_FENCE_AFTER_LOCKING
        fence;
#endif
        if
        :: load(FLAG) ->
           switch_rank(false);
           /* Its request follows the earlier ones to the gate. */
           d_step { !count_in_request; gate_knows = true; is_inside = true }
        :: else
        fi;
        holds_lock = true;
        do
        :: switch_notice -> switch_notice = false; switch_rank(true)
        :: counted_notice -> counted_notice = false; confirm()
        :: break
        od;
        holds_lock = false;
        store(COUNT, 0, RELAXED);
#ifndef BROKEN_NO_FENCE_AFTER_UNLOCKING
        fence;
#endif
        if
        :: load(FLAG) ->
           switch_rank(false);
           d_step { is_inside = false; gate_knows = false; confirm() }
        :: else
        fi
    }
}

active proctype switcher() {
    store(FLAG, 1, RELAXED);
    fence;
    if
    :: load(COUNT) > 0 -> switch_notice = true; confirmation
    :: else
    fi;
    do
    :: assert(!holds_lock || gate_knows)
    :: break
    od
}

active proctype home() {
end:
    d_step { count_in_request; count_in_request = false; gate_knows = is_inside; counted_notice = true }
}
