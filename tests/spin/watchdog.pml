/* src/dispatch/watchdog.c and progress_thread.c: threads that park without a timeout, or without
 * telling each other, while the watchdog runs. The program waits, polls and leaves work behind as
 * it likes, and then computes for good. The work must get done and the network be watched.
 *
 * All that is shared here is guarded by the worker's lock or is sequentially consistent, and
 * unpark.pml checks the unparks, so this model has no store buffers.
 *
 * Must fail: PARK_WITHOUT_RING RECALL_SETS_NOTHING NETWORK_PARKS_SILENTLY
 */

#define CALLS 3

bool worker_locked, is_running, is_unparked, sleeps_long, has_work;
bool network_is_asked, network_is_watched, program_polled;

inline enter() { d_step { !worker_locked; worker_locked = true } }
inline leave() { worker_locked = false }
inline park() { d_step { is_unparked; is_unparked = false } }

active proctype program() {
    byte calls;
    do
    :: calls < CALLS ->
       calls++;
       enter();
       program_polled = true;
       if
       :: has_work = false; /* a wait */
          is_running = true
       :: has_work = false  /* a test */
       :: has_work = true;  /* a send */
          if
          :: sleeps_long ->
             sleeps_long = false;
#ifndef BROKEN_RECALL_SETS_NOTHING
             is_running = true
#endif
          :: else
          fi
       fi;
       leave()
    :: break
    od;
    /* Once nothing else moves. */
    timeout;
    assert(!has_work && network_is_watched)
}

active proctype watchdog() {
end:
    do
    :: d_step { is_running; is_running = false }
       is_unparked = true
    od
}

active proctype node_thread() {
    bool watches;
    do
    :: if
       :: worker_locked -> watches = false
       :: enter();
          sleeps_long = false;
          /* Whether the program seems active is only a guess, and so is whether work is due. */
          if
          :: watches = false
          :: watches = true;
             has_work = false;
             sleeps_long = true
          fi;
          leave()
       fi;
       if
       :: watches ->
          network_is_asked = true;
end_asleep:
          park()
#ifdef BROKEN_PARK_WITHOUT_RING
       :: !watches ->
#else
       :: !watches && is_running ->
#endif
end_parked:
          park()
       :: else /* a park with a timeout */
       fi
    od
}

active proctype network_thread() {
end_parked:
    do
    :: d_step { network_is_asked; network_is_asked = false; program_polled = false }
       network_is_watched = true;
end_asleep:
       program_polled;
       network_is_watched = false;
#ifndef BROKEN_NETWORK_PARKS_SILENTLY
       if
       :: is_running
       :: else -> is_unparked = true
       fi
#endif
    od
}
