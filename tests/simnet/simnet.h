/* A simulated network under the real fabric transport: a provider that behaves as libfabric's tcp
 * and ofi_rxm do, and the faults that befall its connections and links. One process holds all
 * ranks, and its clock and sim.h's random numbers decide everything. */
#ifndef TESTS_SIMNET_SIMNET_H
#define TESTS_SIMNET_SIMNET_H

#include "fabric/network.h"
#include "sim/sim.h"

/* For WEFT_CONNECT_TIMEOUT. No outage that ends lasts so long. */
enum { SIMNET_TIMEOUT_TICKS = 240 };

struct simnet_config {
    int ranks;
    unsigned rails;
    /* As verbs: served without the target's polls, and a write completes before it is visible. */
    bool is_hardware;
    bool jams; /* as verbs in libfabric 1.17: a connection that has failed is not closed */
    unsigned lasting_rail; /* the others may die for good */
    size_t max_frame;
    size_t max_piece;
    size_t direct_threshold;
    uint64_t tick_ns; /* of the transport's timer, by which faults are measured */
    size_t queue_size;
    unsigned refusal_odds; /* one post in so many is refused; 0 for none */
    unsigned fault_odds;   /* one packet in so many brings a fault */
    unsigned faults;       /* at most */
};

/* The simulator that uses this network defines it. */
uint64_t simnet_now(void);

/* Draws a configuration. */
struct simnet_config simnet_choose(int ranks, size_t max_frame, uint64_t tick_ns);

void simnet_open(const struct simnet_config *config);
void simnet_close(void);

/* All of the rank's rails die for good. */
void simnet_cut_off(int rank);

/* From now on, connections break often and nothing else goes wrong. */
void simnet_break_connections(unsigned faults);

/* Tells the probes that the rank's process stands still until then. */
void simnet_stop(int rank, uint64_t until);

/* For weft_fabric_start. */
struct weft_network simnet_network(int rank);

/* Moves the packets that are due. Returns whether there was any. */
bool simnet_advance(void);

/* When simnet_advance will next have something to do, unless a rank acts first. */
uint64_t simnet_next_event(void);

/* Whether a provider still has a post with this memory, or a write to it may yet take effect. */
bool simnet_may_touch(const void *memory, size_t bytes);

/* Whether the descriptor of one of the rank's rails would be readable. */
bool simnet_has_work(int rank);

#endif
