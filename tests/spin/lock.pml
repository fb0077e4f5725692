/* src/rma/lock_word.h, lock_near.c and lock_queue.c: two ranks of the target's node take its lock
 * directly, while the target takes it for two remote origins. A writer must be alone, every holder
 * must see the last writer's data, and when nothing moves any more, the head of the queue must be a
 * writer behind a reader that keeps the lock. sleep.pml checks the doorbell, which here is one flag.
 *
 * Must fail: RELAXED_RELEASE NO_NOTICE NO_LOOK_AFTER_QUEUEING READER_WAKES_NOBODY
 * Must fail: TARGET_WAKES_NOBODY WRITER_MINDS_RESERVED_SHARES
 */

#define DATA 0
#define WORDS 1
#define THREADS 3
#include "memory.inc"

#define NEAR 2
#define REMOTE 2
#define NO_TICKET 255

/* The lock word, which only changes in single steps. */
byte readers, turn, next_ticket;
bool has_writer;

byte slot[NEAR] = NO_TICKET;
bool armed[NEAR];
byte notices;

/* For the checks only. */
bool wants_exclusive[NEAR + REMOTE];
byte readers_inside, writers_inside, writes;

#define admits(exclusive) (!has_writer && (!(exclusive) || readers == 0))
#define is_free_for(exclusive) (admits(exclusive) && turn == next_ticket)
#define is_turn_of(ticket, exclusive) (turn == (ticket) && admits(exclusive))

inline take(exclusive) {
    if
    :: exclusive -> has_writer = true; writers_inside++
    :: else -> readers++; readers_inside++
    fi;
    assert(writers_inside == 0 || writers_inside + readers_inside == 1)
}

inline join_queue(ticket, exclusive) {
    d_step { fence; ticket = next_ticket; next_ticket++; wants_exclusive[ticket] = exclusive }
}

inline use_data(exclusive) {
    assert(load(DATA) == writes);
    if
    :: exclusive -> writes++; store(DATA, writes, RELAXED)
    :: else
    fi
}

inline release(exclusive) {
    d_step {
#ifndef BROKEN_RELAXED_RELEASE
        fence;
#endif
        if
        :: exclusive -> has_writer = false; writers_inside--
        :: else -> readers--; readers_inside--
        fi;
#ifdef BROKEN_WRITER_MINDS_RESERVED_SHARES
        must_tell = turn != next_ticket && readers == 0
#else
        must_tell = turn != next_ticket && (exclusive || readers == 0)
#endif
    }
}

/* weft_lock_wake_head. Leaves must_tell set if the head is not waiting on this node. */
inline wake_near_head() {
    d_step { must_tell = turn != next_ticket; head = turn }
    if
    :: must_tell && slot[0] == head -> armed[0] = false; must_tell = false
    :: else ->
       if
       :: must_tell && slot[1] == head -> armed[1] = false; must_tell = false
       :: else
       fi
    fi;
    head = 0
}

inline tell_head() {
    wake_near_head();
#ifndef BROKEN_NO_NOTICE
    notices = notices + must_tell;
#endif
    must_tell = false
}

active [NEAR] proctype near() {
    bool exclusive, must_tell;
    byte ticket, head;
    select (exclusive : 0 .. 1);
    if
    :: d_step { is_free_for(exclusive); take(exclusive) }
    :: d_step { !exclusive; readers++ } /* lock-all passes the queue by reserving a share */
       d_step { !has_writer; readers--; take(false) }
    :: !is_free_for(exclusive) ->
       join_queue(ticket, exclusive);
       slot[me] = ticket;
       do
       :: armed[me] = true;
          if
          :: d_step { is_turn_of(ticket, exclusive); turn++; take(exclusive) } break
          :: !is_turn_of(ticket, exclusive) ->
end_asleep:  !armed[me]
          fi
       od;
       atomic { slot[me] = NO_TICKET; ticket = 0; armed[me] = false }
#ifndef BROKEN_READER_WAKES_NOBODY
       if
       :: !exclusive -> tell_head()
       :: else
       fi
#endif
    fi;
    use_data(exclusive);
    if
    :: !exclusive -> skip /* keeps the lock */
    :: release(exclusive);
       if
       :: must_tell -> tell_head()
       :: else
       fi
    fi
}

/* A fragment may carry the unlock too. */
inline run_first_fragment(origin) {
    use_data(is_exclusive[origin]);
    if
    :: holds_lock[origin] = true
    :: release(is_exclusive[origin])
    fi
}

/* weft_lock_queue_advance and weft_lock_wake_head, which call each other. */
inline advance() {
    do
    :: d_step {
           queued > 0 && is_turn_of(ticket_of[first_queued], is_exclusive[first_queued]);
           turn++;
           ticket_of[first_queued] = 0;
           take(is_exclusive[first_queued])
       }
       run_first_fragment(first_queued);
       d_step { first_queued++; queued--; granted = true }
    :: queued == 0 || !is_turn_of(ticket_of[first_queued], is_exclusive[first_queued]) ->
       must_tell = false;
#ifndef BROKEN_TARGET_WAKES_NOBODY
       if
       :: granted -> wake_near_head()
       :: else
       fi;
#endif
       granted = false;
       if
       :: !must_tell -> break
       :: else
       fi
    od
}

inline after_release() {
    if
    :: must_tell -> wake_near_head()
    :: else
    fi;
    must_advance = must_tell
}

/* Origins arrive, and so are queued, in the order of their numbers. */
active proctype target() {
    bool must_tell, must_advance, granted, is_exclusive[REMOTE], holds_lock[REMOTE];
    byte head, arrived, queued, first_queued, ticket_of[REMOTE];
end:
    do
    :: must_advance -> must_advance = false; advance()
    :: !must_advance && notices > 0 -> notices--; must_advance = true
    :: !must_advance && arrived < REMOTE ->
       if
       :: is_exclusive[arrived] = true
       :: skip
       fi;
       if
       :: d_step { is_free_for(is_exclusive[arrived]); take(is_exclusive[arrived]) }
          run_first_fragment(arrived);
          first_queued++;
          after_release()
       :: !is_free_for(is_exclusive[arrived]) ->
          join_queue(ticket_of[arrived], is_exclusive[arrived]);
          queued++;
#ifndef BROKEN_NO_LOOK_AFTER_QUEUEING
          must_advance = true
#endif
       fi;
       arrived++
    :: !must_advance && holds_lock[0] ->
       holds_lock[0] = false; release(is_exclusive[0]); after_release()
    :: !must_advance && holds_lock[1] ->
       holds_lock[1] = false; release(is_exclusive[1]); after_release()
    od
}

active proctype judge() {
    timeout;
    assert(turn == next_ticket || (readers > 0 && wants_exclusive[turn]))
}
