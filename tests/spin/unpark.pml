/* shm/doorbell.c: two threads each leave a request and unpark, while the helper sleeps or parks as it
 * likes. The helper must see both requests.
 *
 * Must fail: RELAXED_UNPARK SLEEP_IGNORES_UNPARKS
 */

#define ARMED 0
#define RINGS 1
#define UNPARKS 2
#define REQUEST(thread) (3 + (thread))
#define WORDS 5
#define THREADS 3
#include "memory.inc"
#include "doorbell.inc"

#define UNHEARD 1
#define UNREPORTED 2

active [2] proctype unparker() {
    byte before;
    store(REQUEST(me), true, RELAXED);
#ifdef BROKEN_RELAXED_UNPARK
    d_step { before = memory[UNPARKS]; memory[UNPARKS] = UNHEARD | UNREPORTED }
#else
    d_step { fence; before = memory[UNPARKS]; memory[UNPARKS] = UNHEARD | UNREPORTED }
#endif
    if
    :: !(before & UNHEARD) -> wake_all()
    :: else
    fi
}

inline wait_unless(unparks) {
    if
    :: memory[UNPARKS] & unparks
    :: else -> wait_while(ticket)
    fi
}

active proctype helper() {
    byte ticket;
    do
    :: load(REQUEST(0)) && load(REQUEST(1)) -> break
    :: else ->
       if
       :: arm(ticket); /* weft_doorbell_sleep */
#ifdef BROKEN_SLEEP_IGNORES_UNPARKS
          wait_while(ticket);
#else
          wait_unless(UNHEARD);
#endif
          d_step { fence; memory[UNPARKS] = memory[UNPARKS] & UNREPORTED }
       :: ticket = load(RINGS); /* weft_doorbell_park */
          wait_unless((UNHEARD | UNREPORTED));
          d_step { fence; memory[UNPARKS] = 0 }
       fi
    od
}
