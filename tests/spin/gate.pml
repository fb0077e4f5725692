/* src/rma/lock/gate.c: a writer nests exclusive locks on two targets, while two lock-alls touch them
 * in any order, and may wait for each other before they end. All must finish. Where the writer
 * waits for a lock-all that touches neither of its targets, the gate must open. Time is not
 * modelled: the patience may end at any moment, and a stall is when nothing else can move.
 *
 * Must fail: NO_GATE NO_PATIENCE NEVER_OPENS
 */

#define WRITER 0
#define RANKS 3
#define EXCLUSIVE 0
#define LOCK_ALL 1
#define side_of(rank) ((rank) == WRITER -> EXCLUSIVE : LOCK_ALL)
#define others_wait (side == LOCK_ALL -> waits[WRITER] : waits[1] || waits[2])

/* The gate, which changes only under its spin lock. */
bit side;
byte holders;
bool waits[RANKS], is_open;

/* The targets' locks. */
byte readers[2];
bool has_writer[2];

/* The program. */
bool shares_barrier, writer_awaits_lock_all, has_chosen;
byte arrived, finished;

inline admit_waiters() {
    for (i : 0 .. RANKS - 1) {
        if
        :: waits[i] && side_of(i) == side -> waits[i] = false; holders++
        :: else
        fi
    }
    i = 0
}

inline enter() {
#ifndef BROKEN_NO_GATE
    d_step {
        if
        :: is_open
        :: !is_open && (holders == 0 || side == side_of(_pid) && !others_wait) ->
           side = side_of(_pid); holders++
        :: else -> waits[_pid] = true
        fi
    }
#endif
    !waits[_pid]
}

inline leave() {
#ifndef BROKEN_NO_GATE
    d_step {
        if
        :: !is_open -> holders--
        :: else
        fi;
        if
        :: !is_open && holders == 0 && others_wait ->
           side = !side; admit_waiters()
        :: else
        fi
    }
#endif
    skip
}

inline touch(target) {
    d_step {
        !has_writer[target];
        readers[target]++
    }
}

active proctype writer() {
    byte i, first;
    has_chosen;
    select (first : 0 .. 1);
    enter();
    d_step { readers[first] == 0; has_writer[first] = true }
    !writer_awaits_lock_all || finished > 0;
    d_step { readers[1 - first] == 0; has_writer[1 - first] = true }
    has_writer[0] = false;
    has_writer[1] = false;
    leave()
}

active [2] proctype lock_all() {
    byte i, first;
    has_chosen;
    select (first : 0 .. 1);
    enter();
    if
    :: !writer_awaits_lock_all ->
       /* The sides are apart, and so a first touch never waits. */
#ifndef BROKEN_NO_GATE
       assert(!has_writer[0] && !has_writer[1]);
#endif
       touch(first); touch(1 - first)
    :: else
    fi;
    arrived++;
    !shares_barrier || arrived == 2;
    if
    :: !writer_awaits_lock_all -> readers[0]--; readers[1]--
    :: else
    fi;
    leave();
    finished++
}

active proctype clock() {
    byte i;
    atomic {
        if
        :: shares_barrier = true
        :: writer_awaits_lock_all = true
        :: skip
        fi;
        has_chosen = true
    }
end:
    do
#ifndef BROKEN_NO_PATIENCE
    :: d_step { side == LOCK_ALL && (waits[1] || waits[2]); admit_waiters() }
#endif
#ifndef BROKEN_NEVER_OPENS
    /* Only for the program that needs it, so that it hides no other deadlock. */
    :: timeout && writer_awaits_lock_all && others_wait ->
       d_step { is_open = true; waits[0] = false; waits[1] = false; waits[2] = false }
#endif
    :: false
    od
}
