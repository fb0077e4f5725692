/* A random program on the bare transport, which checks all that it gets. */
#ifndef TESTS_SIMNET_TRAFFIC_H
#define TESTS_SIMNET_TRAFFIC_H

#include "fabric/state.h"

enum { MOST_RANKS = 4, MAX_FRAME = 8192 };

void traffic_begin(struct weft_transport *const *all, int count);

/* Sends a frame or starts a transfer, if there is one left and room for it. */
bool traffic_act(int rank);

/* From now on, this rank and the others may lose each other. */
void traffic_expect_loss(int rank);

/* Adds a last frame from rank 0 to each other rank, as the final barrier does. */
void traffic_add_farewells(void);

/* Whether the rank has sent its farewells, or got its own. */
bool traffic_is_over_for(int rank);

bool traffic_is_over(void);

/* Checks the memory once more, since a put may have come late. */
void traffic_end(void);

#endif
