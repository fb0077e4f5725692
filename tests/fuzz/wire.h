/* A rank's two transports and its clock, with nobody at the other end. */
#ifndef TESTS_FUZZ_WIRE_H
#define TESTS_FUZZ_WIRE_H

#include "transport/transport.h"

enum { WIRE_FRAME = 8192, WIRE_TRANSFERS = 128 };

extern struct wire {
    struct weft_transport node;
    struct weft_transport network;
    bool is_full;    /* refuses frames */
    bool has_direct; /* accepts direct transfers, which finish one at a poll */

    /* For tests with a script. A countdown goes down at each poll of the network. */
    unsigned most_transfers;   /* under way at once; 1 at first */
    bool holds_transfers;      /* they finish only if their peer is lost */
    unsigned polls_until_sent; /* frames stay unsent until then */
    unsigned polls_until_loss; /* of `peer_to_lose`; 0 for never */
    int peer_to_lose;

    /* Counted */
    unsigned frames;
    unsigned started[3]; /* by weft_direct_kind */
    unsigned transfers;  /* under way */
} wire;

void wire_open(void);

#endif
