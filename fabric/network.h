/* What start-up settles: this rank's open rails, and where every rank of the job listens. */
#ifndef WEFT_FABRIC_NETWORK_H
#define WEFT_FABRIC_NETWORK_H

#include "fabric/rail.h"

enum { WEFT_CONTACT_HOST = 32 };

/* Where a process listens. */
struct weft_fabric_contact {
    union weft_rail_address addresses[WEFT_MAX_RAILS];
    char host[WEFT_CONTACT_HOST];
};

/* All ranks have the same provider and number of rails, and a rank's nth rail reaches the nth of
 * every other. It may be moved by assignment. */
struct weft_network {
    int rank; /* 0 of 1 in a network that one rank has opened alone */
    int size;
    int job_rank;
    uint64_t job_key;
    struct weft_rail rails[WEFT_MAX_RAILS];
    unsigned rail_count;
    unsigned home_rail;                   /* on which this rank prefers to send its frames */
    struct weft_fabric_contact *contacts; /* read through weft_network_contact */
};

void weft_network_contact(const struct weft_network *network, int rank,
                          struct weft_fabric_contact *contact);

/* Closes the rails that are open, and frees the rest. */
void weft_network_close(struct weft_network *network);

/* fabric.c: makes a transport, which takes the network over even if that fails. Not collective. */
weft_status weft_fabric_start(struct weft_network *network, struct weft_transport **transport);
const struct weft_network *weft_fabric_network(struct weft_transport *transport);

#endif
