/* src/dispatch/wait.c and progress_thread.c: sleeping on both transports. The program sleeps on its
 * doorbell, and hands the network over to the network's progress thread. The program must get both
 * of two frames from the network, without the timer of the node's progress thread.
 *
 * All that is shared here is guarded by the worker's lock or is sequentially consistent. sleep.pml
 * and worker_lock.pml check those parts, so this model has no store buffers.
 *
 * Must fail: CLEAR_AFTER_CLAIM PARK_OVER_SLEEPER READER_TELLS_NOBODY ASK_WHILE_INSIDE
 */

#define FRAMES 2

bool worker_locked, doorbell_armed, network_is_asked;
byte in_network, received, sleepers, network_requests;

inline enter() { d_step { !worker_locked; worker_locked = true } }
inline leave() { worker_locked = false }

inline poll() {
    if
    :: in_network > 0 ->
       in_network--;
       received++;
#ifndef BROKEN_READER_TELLS_NOBODY
       if
       :: sleepers > 0 -> doorbell_armed = false
       :: else
       fi
#endif
    :: else
    fi
}

inline hand_over_network() {
    if
    :: d_step { !network_is_asked; network_is_asked = true } network_requests++
    :: network_is_asked
    fi
}

active [FRAMES] proctype peer() { in_network++ }

/* Wakes the program once for some other reason. */
active proctype neighbour() { doorbell_armed = false }

/* It may hand the network over at any moment. */
active proctype node_thread() { hand_over_network() }

active proctype program() {
    enter();
    do
    :: doorbell_armed = true;
       poll();
       if
       :: received == FRAMES -> break
       :: else ->
          sleepers++;
#ifdef BROKEN_ASK_WHILE_INSIDE
          hand_over_network();
          leave();
#else
          leave();
          hand_over_network();
#endif
          !doorbell_armed;
          enter();
          sleepers--
       fi
    od;
    leave()
}

active proctype network_thread() {
    bool park;
end_parked:
    do
    :: d_step { network_requests > 0; network_requests-- }
#ifndef BROKEN_CLEAR_AFTER_CLAIM
       network_is_asked = false;
#endif
       do
       :: worker_locked -> break
       :: enter();
          poll();
          /* Whether the program seems active is only a guess. */
          if
#ifdef BROKEN_PARK_OVER_SLEEPER
          :: park = true
#endif
          :: park = sleepers == 0
          :: park = false
          fi;
          leave();
          if
          :: park -> break
          :: else ->
end_asleep:  in_network > 0
          fi
       od
#ifdef BROKEN_CLEAR_AFTER_CLAIM
       network_is_asked = false
#endif
    od
}
