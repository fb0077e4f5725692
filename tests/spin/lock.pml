/* src/rma/lock/word.h, mapped.c and queue.c: two ranks of the target's node take its lock
 * directly, while the target takes it for two remote origins. A writer must be alone, every holder
 * must see the last writer's data, and when nothing moves any more, the head of the queue must be a
 * writer behind a reader that keeps the lock, and no reserved share may still be waiting. sleep.pml
 * checks the wake-up, which here is one flag.
 *
 * Must fail: RELAXED_RELEASE NO_NOTICE NO_LOOK_AFTER_QUEUEING READER_WAKES_NOBODY
 * Must fail: TARGET_WAKES_NOBODY WRITER_MINDS_RESERVED_SHARES RESERVED_SHARES_SLEEP_ON
 * Must fail: NO_NOTICE_FOR_RESERVATIONS
 */

#define DATA 0
#define WORDS 1
#define THREADS 3
#include "memory.inc"

#define NEIGHBOURS 2
#define REMOTE 2
#define NO_TICKET 255
#define RESERVED 254

/* The lock word, which only changes in single steps. */
byte readers, turn, next_ticket;
bool has_writer;

byte slot[NEIGHBOURS] = NO_TICKET;
bool armed[NEIGHBOURS];
byte notices;
bool remote_reservation;

/* For the checks only. */
bool wants_exclusive[NEIGHBOURS + REMOTE];
byte reserved_sleepers, readers_inside, writers_inside, writes;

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
#elif defined BROKEN_RESERVED_SHARES_SLEEP_ON
        must_tell = turn != next_ticket && (exclusive || readers == 0)
#else
        must_tell = (exclusive -> turn != next_ticket || readers > 0 : turn != next_ticket && readers == 0)
#endif
    }
}

inline look_at_slot(i) {
    d_step {
        must_tell = must_tell && slot[i] != head;
        armed[i] = armed[i] && slot[i] != head && slot[i] != RESERVED
    }
}

/* weft_lock_wake_waiters. Leaves must_tell set if the target must act for a remote origin. */
inline wake_neighbours() {
    d_step { must_tell = turn != next_ticket; head = turn }
    look_at_slot(0);
    look_at_slot(1);
    d_step {
#ifndef BROKEN_NO_NOTICE_FOR_RESERVATIONS
        must_tell = must_tell || remote_reservation;
#endif
        head = 0
    }
}

inline wake_waiters() {
    wake_neighbours();
#ifndef BROKEN_NO_NOTICE
    notices = notices + must_tell;
#endif
    must_tell = false
}

active [NEIGHBOURS] proctype neighbour() {
    bool exclusive, must_tell;
    byte ticket, head;
    select (exclusive : 0 .. 1);
    if
    :: d_step { is_free_for(exclusive); take(exclusive) }
    :: d_step { !exclusive; slot[me] = RESERVED } /* lock-all passes the queue */
       d_step { readers++; reserved_sleepers++ }
       do
       :: armed[me] = true;
          if
          :: d_step { !has_writer; readers--; reserved_sleepers--; take(false) } break
          :: has_writer ->
end_reserved: !armed[me]
          fi
       od;
       atomic { slot[me] = NO_TICKET; armed[me] = false }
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
       :: !exclusive -> wake_waiters()
       :: else
       fi
#endif
    fi;
    use_data(exclusive);
    if
    :: !exclusive -> skip /* keeps the lock */
    :: release(exclusive);
       if
       :: must_tell -> wake_waiters()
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

/* weft_lock_queue_advance and weft_lock_wake_waiters, which call each other. */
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
       d_step { must_tell = false; remote_reservation = remote_reservation && has_writer }
#ifndef BROKEN_TARGET_WAKES_NOBODY
       if
       :: granted -> wake_neighbours()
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
    :: must_tell -> wake_neighbours()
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
       /* The last origin may be a lock-all that reserves a share, and keeps it. */
       :: d_step { arrived == REMOTE - 1 && !is_exclusive[arrived] && has_writer; readers++ }
          remote_reservation = true;
          must_advance = true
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
    assert(turn == next_ticket || (readers > 0 && wants_exclusive[turn]));
    assert(reserved_sleepers == 0 && !remote_reservation)
}
