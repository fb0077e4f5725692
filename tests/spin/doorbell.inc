/* shm/doorbell.c for one kind of sleeper, over the words ARMED and RINGS. Nothing times out and
 * nothing wakes by chance, so a lost wake-up leaves a thread blocked, which Spin reports. */

bool asleep[THREADS];

inline wait_while(seen) {
    d_step { fence; asleep[me] = memory[RINGS] == seen }
    !asleep[me]
}

inline wake_all() {
    d_step { fence; memory[RINGS]++ }
    d_step { for (at : 0 .. THREADS - 1) { asleep[at] = false } at = 0 }
}

inline arm(ticket) {
#ifdef BROKEN_TICKET_AFTER_ARMING
    d_step { fence; memory[ARMED] = true }
    ticket = load(RINGS)
#else
    ticket = load(RINGS);
    d_step { fence; memory[ARMED] = true }
#endif
}

inline ring() {
    if
    :: d_step { fence && memory[ARMED]; memory[ARMED] = false } wake_all()
    :: fence && !memory[ARMED]
    fi
}

inline wake() {
#ifndef BROKEN_WAKE_WITHOUT_FENCE
    fence;
#endif
    if
    :: load(ARMED) -> ring()
    :: !load(ARMED)
    fi
}
