/* The simulator runs a whole job in one thread, under a seeded scheduler and a virtual clock.
 * This is what it and the simulated ranks know of each other. */
#ifndef TESTS_SIM_SIM_H
#define TESTS_SIM_SIM_H

#include "base/settings.h"
#include "transport/transport.h"

enum { SIM_WINDOWS = 2 };

/* The truth about one rank's part of a window, which no real rank could see. */
struct sim_part {
    int64_t *memory;
    uint64_t displacement; /* of its first byte */
    int readers;
    int writers;
    int64_t increments;
    int64_t additions;
    int64_t tickets;
    int64_t ticket_total;
};

/* One schedule. All ranks see the same one. */
struct sim_world {
    uint64_t seed;
    int size;
    int *node_of;
    bool has_fabric;
    bool is_faulty; /* the fabric is the real one, on the network of tests/simnet */
    bool oversubscribed;
    bool threads;
    struct weft_settings settings; /* only the fields that sim_rank_main copies */
    size_t max_frame;
    bool puts_complete_remotely; /* between nodes, as is the next */
    bool orders_transfers;
    bool hardware_rdma;
    unsigned refusal_odds; /* one send or direct transfer in so many is refused; 0 for none */
    struct sim_part *parts[SIM_WINDOWS];
    long arrivals;  /* at barriers */
    long hops_left; /* of relays */
    long messages_sent;
    long messages_handled;
};

/* Of the real fabric's timer. It is short, since ranks go on polling through an outage. */
enum { SIM_TICK_NS = 1000000 };

struct sim_world *sim_world(void);

/* From 0 to below `bound`, from the one stream that the seed starts. */
uint64_t sim_random(uint64_t bound);

uint64_t sim_now(void);

/* Lets other ranks run for about this long. */
void sim_pass(uint64_t nanoseconds);

/* Returns once every rank has called it, as a launcher's barrier would. */
void sim_meet(void);

/* Counts this rank as ready to stop. */
void sim_retire(void);
bool sim_all_retired(void);

struct weft_transport *sim_transport(int rank, bool is_network);

/* Has this rank's sleeps end for the real fabric, and not for the ideal one. */
void sim_use_fabric(struct weft_transport *fabric);

/* While the odds are not 0, one of this rank's allocations in so many fails.
 */
void sim_fail_allocations(unsigned odds);
bool sim_allocation_fails(void);

/* Adds to a total that the simulator prints, to show what the schedules reached. */
void sim_tally(const char *name, uint64_t amount);

__attribute__((noreturn, format(printf, 1, 2))) void sim_fail(const char *format, ...);

/* The rank's side */
WEFT_API void sim_rank_main(int rank);
WEFT_API void sim_rank_report_wait(void);

#endif
