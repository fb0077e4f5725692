/* shm/bell.c: two threads each leave a request and knock, while the helper sleeps or dozes as it
 * likes. The helper must see both requests.
 *
 * Must fail: RELAXED_KNOCK SLEEP_IGNORES_KNOCKS
 */

#define ARMED 0
#define RINGS 1
#define KNOCKS 2
#define REQUEST(thread) (3 + (thread))
#define WORDS 5
#define THREADS 3
#include "memory.inc"
#include "bell.inc"

#define UNHEARD 1
#define UNREPORTED 2

active [2] proctype knocker() {
    byte before;
    store(REQUEST(me), true, RELAXED);
#ifdef BROKEN_RELAXED_KNOCK
    d_step { before = memory[KNOCKS]; memory[KNOCKS] = UNHEARD | UNREPORTED }
#else
    d_step { fence; before = memory[KNOCKS]; memory[KNOCKS] = UNHEARD | UNREPORTED }
#endif
    if
    :: !(before & UNHEARD) -> wake_all()
    :: else
    fi
}

inline wait_unless(knocks) {
    if
    :: memory[KNOCKS] & knocks
    :: else -> wait_while(ticket)
    fi
}

active proctype helper() {
    byte ticket;
    do
    :: load(REQUEST(0)) && load(REQUEST(1)) -> break
    :: else ->
       if
       :: arm(ticket); /* weft_bell_sleep */
#ifdef BROKEN_SLEEP_IGNORES_KNOCKS
          wait_while(ticket);
#else
          wait_unless(UNHEARD);
#endif
          d_step { fence; memory[KNOCKS] = memory[KNOCKS] & UNREPORTED }
       :: ticket = load(RINGS); /* weft_bell_doze */
          wait_unless((UNHEARD | UNREPORTED));
          d_step { fence; memory[KNOCKS] = 0 }
       fi
    od
}
