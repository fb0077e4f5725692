/* A rank's two transports and its clock, with nobody at the other end. */
#ifndef TESTS_FUZZ_WIRE_H
#define TESTS_FUZZ_WIRE_H

#include "transport/transport.h"

enum { WIRE_FRAME = 8192 };

extern struct wire {
    struct weft_transport node;
    struct weft_transport network;
    bool is_full;    /* refuses frames */
    bool has_direct; /* accepts direct transfers, which finish at the next poll */
} wire;

void wire_open(void);

#endif
