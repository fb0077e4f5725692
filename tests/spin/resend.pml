/* fabric/path.c, recover.c and pieces.c: an origin sends frames or puts to a target over two rails,
 * while connections are reset and it gives rails up at will. Each put writes the same word, and
 * starts once the one before has completed. Frames must be delivered once and in order, no put may
 * come after a later one, and all must finish.
 *
 * A rail has at most one connection. What the origin has posted on it can still arrive after the
 * origin's end has closed, until the target's end closes too. A frame carries its number modulo
 * NUMBERS, as the real ones do modulo 65,536.
 *
 * Must fail: NO_FENCE REDO_AT_ONCE ANY_ANSWER NO_REWIND NO_MESSENGER
 */

#define RAILS 2
#define NUMBERS 2 /* so one frame may be unacknowledged */
#define FAULTS 2
#define NONE 255

mtype = { FRAME, PUT, REQUEST, PUT_DONE, ANSWER, UP, SUSPECT, FENCING, DOWN };

/* A request and its answer carry their number, and the other rail's count of fences. */
chan to_target[RAILS] = [3] of { mtype, byte, byte };
chan to_origin[RAILS] = [3] of { mtype, byte, byte, byte };
bool origin_is_open[RAILS], target_is_open[RAILS];
byte faults, frame_count, put_count;

/* The origin */
mtype state[RAILS] = UP;
byte request[RAILS], frames_before[RAILS], fences_asked[RAILS];
bool awaits_answer[RAILS], is_posted[RAILS];
bool has_new_frames; /* since the last request on their rail */
byte frame_rail, posted, acknowledged;
byte puts_done, put_rail = NONE, failed_rail = NONE;

/* The target */
byte expected, word, fences_made[RAILS];

#define OTHER(r) (1 - (r))
#define FINISHED (acknowledged == frame_count && puts_done == put_count)
#define CAN_POST(r) (origin_is_open[r] && nfull(to_target[r]))
#define SETTLED(r) (state[r] == UP || state[r] == DOWN)

inline ask(r) {
    request[r] = (request[r] + 1) % 4;
    frames_before[r] = posted;
    has_new_frames = has_new_frames && r != frame_rail;
    awaits_answer[r] = true;
    is_posted[r] = false
}

inline rewind() {
    posted = acknowledged;
    frames_before[0] = acknowledged;
    frames_before[1] = acknowledged
}

inline move_frames() {
    if
    :: state[frame_rail] == DOWN && state[OTHER(frame_rail)] == UP -> frame_rail = OTHER(frame_rail)
    :: else
    fi
}

/* A put fails with an error, but a frame vanishes in silence. What has arrived can still be read. */
inline close_origin(r) {
    origin_is_open[r] = false;
    is_posted[r] = false;
    do
    :: to_origin[r] ?? [PUT_DONE, _, _, _] -> to_origin[r] ?? PUT_DONE, _, _, _
    :: else -> break
    od;
    if
    :: put_rail == r ->
        put_rail = NONE;
        failed_rail = r;
        if
        :: state[r] == UP -> state[r] = SUSPECT; ask(r)
        :: else
        fi
    :: else
    fi
}

inline close_target(r) {
    do
    :: len(to_target[r]) > 0 -> to_target[r] ? _, _, _
    :: else -> break
    od;
    target_is_open[r] = false
}

inline go_down(r) {
    state[r] = DOWN;
    awaits_answer[r] = false;
    if
    :: r == frame_rail -> rewind()
    :: else
    fi
}

inline take_answer(r) {
    acknowledged = (ack > acknowledged -> ack : acknowledged);
    posted = (acknowledged > posted -> acknowledged : posted);
    if
    :: state[OTHER(r)] == FENCING && fences == fences_asked[OTHER(r)] -> go_down(OTHER(r))
    :: else
    fi;
#ifdef BROKEN_ANY_ANSWER
    number = request[r];
#endif
    if
    :: awaits_answer[r] && number == request[r] ->
        awaits_answer[r] = false;
        state[r] = (state[r] == FENCING -> FENCING : UP);
#ifndef BROKEN_NO_REWIND
        if
        :: state[r] == UP && r == frame_rail && acknowledged < frames_before[r] -> rewind()
        :: else
        fi
#endif
    :: else
    fi;
    move_frames()
}

inline serve(r) {
    if
    :: kind == FRAME && number == expected % NUMBERS ->
        assert(fences == expected); /* for a frame, this field holds its true number */
        expected++
    :: kind == PUT ->
        assert(number >= word);
        word = number;
        if
        :: origin_is_open[r] -> to_origin[r] ! PUT_DONE, 0, 0, 0
        :: else
        fi
    :: kind == REQUEST ->
        if
        :: fences > fences_made[OTHER(r)] ->
            close_target(OTHER(r));
            fences_made[OTHER(r)] = fences
        :: else
        fi;
        if
        :: origin_is_open[r] -> to_origin[r] ! ANSWER, number, fences_made[OTHER(r)], expected
        :: else
        fi
    :: else
    fi
}

#ifdef BROKEN_REDO_AT_ONCE
#define MAY_PUT true
#else
#define MAY_PUT (failed_rail == NONE || SETTLED(failed_rail))
#endif

proctype rail(byte r) {
    byte number, fences, ack;
    mtype kind;
    do
    /* The origin posts. */
    :: d_step {
        CAN_POST(r) && state[r] == UP && r == frame_rail && posted < frame_count &&
            posted - acknowledged < NUMBERS - 1;
        if
        :: target_is_open[r] -> to_target[r] ! FRAME, posted % NUMBERS, posted
        :: else
        fi;
        posted++;
        has_new_frames = true
    }
    :: d_step {
        CAN_POST(r) && state[r] == UP && put_rail == NONE && puts_done < put_count && MAY_PUT;
        if
        :: target_is_open[r] -> to_target[r] ! PUT, puts_done + 1, 0
        :: else
        fi;
        put_rail = r;
        failed_rail = NONE
    }
    :: d_step {
        CAN_POST(r) && target_is_open[r] && awaits_answer[r] && !is_posted[r];
        to_target[r] ! REQUEST, request[r], fences_asked[OTHER(r)];
        is_posted[r] = true
    }
    /* Its timer asks where a new answer would tell it something. */
    :: d_step {
        !awaits_answer[r] && !FINISHED &&
            ((r == frame_rail && has_new_frames) || state[OTHER(r)] == FENCING);
        ask(r)
    }
    /* It reads its queue. */
    :: d_step {
        nempty(to_origin[r]);
        to_origin[r] ? kind, number, fences, ack;
        if
        :: kind == PUT_DONE -> puts_done++; put_rail = NONE
        :: else -> take_answer(r)
        fi;
        kind = 0; number = 0; fences = 0; ack = 0
    }
    /* The target reads its queue. */
    :: d_step {
        nempty(to_target[r]) && nfull(to_origin[r]);
        to_target[r] ? kind, number, fences;
        serve(r);
        kind = 0; number = 0; fences = 0
    }
    /* The provider connects once both ends are closed. A request finds an end that the target has
     * closed, and a messenger makes the target find one that the origin has. */
    :: d_step {
        !origin_is_open[r] && !target_is_open[r];
        origin_is_open[r] = true;
        target_is_open[r] = true
    }
    :: d_step { origin_is_open[r] && !target_is_open[r]; close_origin(r) }
#ifndef BROKEN_NO_MESSENGER
    :: d_step { !origin_is_open[r] && target_is_open[r]; close_target(r) }
#endif
    /* Faults: either end is reset, or the rail seems dead and is given up. */
    :: d_step { faults < FAULTS && origin_is_open[r]; faults++; close_origin(r) }
    :: d_step { faults < FAULTS && target_is_open[r]; faults++; close_target(r) }
    :: d_step {
        faults < FAULTS && state[r] != FENCING && state[r] != DOWN && state[OTHER(r)] == UP;
        faults++;
        state[r] = FENCING;
        if
        :: put_rail == r -> close_origin(r)
        :: else
        fi;
#ifdef BROKEN_NO_FENCE
        go_down(r);
        move_frames()
#else
        fences_asked[r]++
#endif
    }
    /* A rail that is down is tried again. */
    :: d_step { state[r] == DOWN && !awaits_answer[r] && !FINISHED; ask(r) }
    :: timeout && FINISHED -> break
    od;
    assert(expected == frame_count && word == put_count)
}

init {
    atomic {
        if
        :: frame_count = 3
        :: put_count = 2
        fi;
        run rail(0);
        run rail(1)
    }
}
