/* Boards: where the members of a team on one node meet for a barrier, in shared memory. */
#ifndef WEFT_SPMD_BOARD_H
#define WEFT_SPMD_BOARD_H

#include "spmd/roster.h"

struct weft_board_cell;

/* One member's view. All zero is a team without a board. */
struct weft_board {
    struct weft_board_cell *cell;
    uint64_t barriers; /* that this rank has arrived at */
};

/* By which the other members find their leader's cell. All zero is none. */
struct weft_board_address {
    uint64_t segment;
    uint64_t offset_plus_one;
};

/* For the first member on the node, and for the others. Without the memory or the descriptors for
 * it they leave the board empty, and the team uses messages. */
void weft_board_create(struct weft_board *board, const struct weft_roster *roster,
                       struct weft_board_address *address);
void weft_board_join(struct weft_board *board, const struct weft_roster *roster,
                     const struct weft_board_address *address);
void weft_board_leave(struct weft_board *board, const struct weft_roster *roster);

/* Counts this rank in. The last to arrive wakes the leader, or all if the team has one node. */
void weft_board_arrive(struct weft_board *board, const struct weft_roster *roster);
bool weft_board_is_full(const struct weft_board *board, const struct weft_roster *roster);

/* The leader of a team on several nodes lets its node go once it has heard from the others. */
void weft_board_release(const struct weft_board *board, const struct weft_roster *roster);
bool weft_board_is_released(const struct weft_board *board);

/* For reports only. `neighbour` counts from the first member on the node. */
bool weft_board_has_arrived(const struct weft_board *board, int neighbour);

void weft_boards_stop(void);

#endif
