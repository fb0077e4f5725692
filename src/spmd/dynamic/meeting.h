/* Two teams that cannot reach each other yet, and talk through their leaders. With the worker's
 * lock held. */
#ifndef WEFT_SPMD_DYNAMIC_MEETING_H
#define WEFT_SPMD_DYNAMIC_MEETING_H

#include "group/team.h"

struct weft_meeting {
    weft_team *team;
    int leader;
    /* The leader's way to the other: a team of the two, or else a socket, or -1 for none. */
    weft_team *leaders;
    int socket;
    /* Only the leader knows the first beforehand. All know both after a swap. */
    bool is_first;
    int their_size;
};

/* What the members have passed to a swap, by rank. */
struct weft_swap {
    void *ours;
    void *theirs;
    size_t their_bytes; /* from each */
};

/* Collective over both teams. The members of one all pass as many bytes. If any passes a failure,
 * all return one. Call weft_swap_free either way. */
weft_status weft_meeting_swap(struct weft_meeting *meeting, weft_status mine, const void *data,
                              size_t bytes, struct weft_swap *swap);
void weft_swap_free(struct weft_swap *swap);

/* The error for a swap in which the other side has not passed what was due. */
weft_status weft_fail_garbled(void);

/* join.c: collective over both teams, with this rank's status so far. */
weft_status weft_meeting_join(struct weft_meeting *meeting, weft_status mine, weft_team **joined);

#endif
