/* What the public calls about other jobs share. */
#ifndef WEFT_SPMD_DYNAMIC_CALLS_H
#define WEFT_SPMD_DYNAMIC_CALLS_H

#include "boot/boot.h"
#include "spmd/dynamic/meeting.h"

/* How a call that joins begins. It has the lock if, and only if, this succeeds. */
weft_status weft_join_begin(const char *call, weft_team *team, int leader, weft_team **joined,
                            struct weft_meeting *meeting);

/* How it ends, given this rank's status so far. It closes the meeting's socket. */
weft_status weft_join_end(const char *call, struct weft_meeting *meeting, weft_status mine,
                          weft_team **joined);

static inline bool weft_is_leader(const struct weft_meeting *meeting) {
    return meeting->team->rank_map->rank == meeting->leader;
}

/* With the lock held, which it lets go of meanwhile. A refusal becomes the status `refusal`. */
weft_status weft_ask_weftrun(struct weft_worker *worker, const char *words, size_t bytes,
                             weft_status refusal, char answer[WEFT_ANSWER_SIZE]);

#endif
