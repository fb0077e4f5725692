/* shm/doorbell.c: two threads each leave a request for a progress thread and unpark it, while it
 * sleeps or parks as it likes. It must see both requests.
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

#define PENDING 1
#define UNREPORTED 2

active [2] proctype unparker() {
    byte before;
    store(REQUEST(me), true, RELAXED);
#ifdef BROKEN_RELAXED_UNPARK
    d_step { before = memory[UNPARKS]; memory[UNPARKS] = PENDING | UNREPORTED }
#else
    d_step { fence; before = memory[UNPARKS]; memory[UNPARKS] = PENDING | UNREPORTED }
#endif
    if
    :: !(before & PENDING) -> wake_all()
    :: else
    fi
}

inline wait_unless(unparks) {
    if
    :: memory[UNPARKS] & unparks
    :: else -> wait_while(ticket)
    fi
}

active proctype progress_thread() {
    byte ticket;
    do
    :: load(REQUEST(0)) && load(REQUEST(1)) -> break
    :: else ->
       if
       :: arm(ticket); /* weft_doorbell_sleep */
#ifdef BROKEN_SLEEP_IGNORES_UNPARKS
          wait_while(ticket);
#else
          wait_unless(PENDING);
#endif
          d_step { fence; memory[UNPARKS] = memory[UNPARKS] & UNREPORTED }
       :: ticket = load(RINGS); /* weft_doorbell_park */
          wait_unless((PENDING | UNREPORTED));
          d_step { fence; memory[UNPARKS] = 0 }
       fi
    od
}
