/* shm/doorbell.c, shm/transport.c and the loop of src/dispatch/wait.c: two threads of a rank sleep
 * on one doorbell. One waits for a frame, which the other may be the one to read; the other waits
 * for a plain store to shared memory, such as a lock's release. Both must finish.
 *
 * Must fail: WAKE_WITHOUT_FENCE TICKET_AFTER_ARMING LOOK_BEFORE_RESERVING
 * Must fail: ARM_IGNORES_TAIL
 */

#define ARMED 0
#define RINGS 1
#define TAIL 2
#define MARK 3
#define CHANGED 4
#define WORDS 5
#define THREADS 4
#include "memory.inc"
#include "doorbell.inc"

/* Guarded by the worker's lock. */
bool worker_locked;
byte head;

inline enter() { d_step { fence && !worker_locked; worker_locked = true } }
inline leave() { d_step { fence; worker_locked = false } }

inline poll() {
    if
    :: load(MARK) -> head = 1
    :: else
    fi
}

#ifdef BROKEN_ARM_IGNORES_TAIL
#define is_idle true
#else
#define is_idle (load(TAIL) == head)
#endif
#define is_done (me == 0 -> head == 1 : load(CHANGED))

active [2] proctype waiter() {
    byte ticket;
    enter();
    do
    :: arm(ticket);
       if
       /* A frame is on its way in: spin until it is there. */
       :: !is_idle -> load(MARK); poll()
       :: is_idle ->
          poll();
          if
          :: is_done -> break
          :: else -> leave(); wait_while(ticket); enter()
          fi
       fi
    od;
    leave()
}

active proctype sender() {
    bool armed;
#ifdef BROKEN_LOOK_BEFORE_RESERVING
    armed = load(ARMED);
    d_step { fence; memory[TAIL]++ }
#else
    d_step { fence; memory[TAIL]++ }
    armed = load(ARMED);
#endif
    store(MARK, true, RELEASE);
    if
    :: armed -> ring()
    :: else
    fi
}

active proctype changer() {
    store(CHANGED, true, RELEASE);
    wake()
}
