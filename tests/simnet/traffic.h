/* A random program on the bare transport, which checks all that it gets. */
#ifndef TESTS_SIMNET_TRAFFIC_H
#define TESTS_SIMNET_TRAFFIC_H

#include "fabric/state.h"

enum { MOST_RANKS = 4, MAX_FRAME = 8192 };

void traffic_begin(struct weft_transport *const *transports, int ranks);

/* Sends a frame or starts a transfer, if there is one left and room for it. */
bool traffic_act(int rank);

bool traffic_is_over(void);

/* Checks the memory once more, since a put may have come late. */
void traffic_end(void);

#endif
