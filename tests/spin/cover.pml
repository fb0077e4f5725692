/* src/dispatch/wait.c and helper.c: sleeping on both transports. The program sleeps on its doorbell and
 * asks the fabric's helper to sleep on the fabric for it. The program must get both of two frames
 * from the fabric, without the help of the watchman's timer.
 *
 * All that is shared here is guarded by the engine or sequentially consistent, and sleep.pml and
 * engine.pml check those parts, so this model has no store buffers.
 *
 * Must fail: CLEAR_AFTER_CLAIM PARK_OVER_SLEEPER READER_TELLS_NOBODY ASK_WHILE_INSIDE
 */

#define FRAMES 2

bool engine_held, bell_armed, cover_asked;
byte in_fabric, received, sleepers, cover_requests;

inline enter() { d_step { !engine_held; engine_held = true } }
inline leave() { engine_held = false }

inline poll() {
    if
    :: in_fabric > 0 ->
       in_fabric--;
       received++;
#ifndef BROKEN_READER_TELLS_NOBODY
       if
       :: sleepers > 0 -> bell_armed = false
       :: else
       fi
#endif
    :: else
    fi
}

inline ask_for_cover() {
    if
    :: d_step { !cover_asked; cover_asked = true } cover_requests++
    :: cover_asked
    fi
}

active [FRAMES] proctype peer() { in_fabric++ }

/* Wakes the program once for some other reason. */
active proctype neighbour() { bell_armed = false }

/* It may ask at any moment. */
active proctype watchman() { ask_for_cover() }

active proctype program() {
    enter();
    do
    :: bell_armed = true;
       poll();
       if
       :: received == FRAMES -> break
       :: else ->
          sleepers++;
#ifdef BROKEN_ASK_WHILE_INSIDE
          ask_for_cover();
          leave();
#else
          leave();
          ask_for_cover();
#endif
          !bell_armed;
          enter();
          sleepers--
       fi
    od;
    leave()
}

active proctype fabric_helper() {
    bool park;
end_parked:
    do
    :: d_step { cover_requests > 0; cover_requests-- }
#ifndef BROKEN_CLEAR_AFTER_CLAIM
       cover_asked = false;
#endif
       do
       :: engine_held -> break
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
end_asleep:  in_fabric > 0
          fi
       od
#ifdef BROKEN_CLEAR_AFTER_CLAIM
       cover_asked = false
#endif
    od
}
