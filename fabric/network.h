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
    unsigned home_rail; /* on which this rank prefers to send its frames */
    /* Read through weft_network_contact: an allocated array by rank, or if that is null, a borrowed
     * table whose records begin with a contact. */
    struct weft_fabric_contact *contacts;
    const struct weft_rank_table *records;
};

void weft_network_contact(const struct weft_network *network, int rank,
                          struct weft_fabric_contact *contact);

/* What a rank with these devices tells the others. */
void weft_network_offer(const struct weft_survey *survey, const char *host,
                        struct weft_offer *offer);

/* Opens a further rail, and enters it in this rank's contact. */
weft_status weft_network_add_rail(struct weft_network *network,
                                  const struct weft_provider *provider,
                                  const struct weft_device *device,
                                  const struct weft_fabric_config *config,
                                  struct weft_fabric_contact *own);

/* Closes the rails that are open, and frees the rest. */
void weft_network_close(struct weft_network *network);

/* fabric.c: makes a transport, which takes the network over even if that fails. Not collective. */
weft_status weft_fabric_start(struct weft_network *network, struct weft_transport **transport);
const struct weft_network *weft_fabric_network(struct weft_transport *transport);

#endif
