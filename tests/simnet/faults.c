/* What goes wrong, and how often. */
#include "base/bytes.h"
#include "base/clock.h"
#include "parts.h"

struct simnet_config simnet_choose(int ranks, size_t max_frame, uint64_t tick_ns) {
    unsigned rails = 1 + (unsigned)sim_random(3);
    bool is_hardware = sim_random(3) == 0;
    return (struct simnet_config){.ranks = ranks,
                                  .rails = rails,
                                  .is_hardware = is_hardware,
                                  .jams = is_hardware && sim_random(2),
                                  .lasting_rail = (unsigned)sim_random(rails),
                                  .max_frame = max_frame,
                                  .max_piece = 16384,
                                  .direct_threshold = max_frame,
                                  .tick_ns = tick_ns,
                                  .queue_size = 12 + sim_random(30),
                                  .refusal_odds = sim_random(3) == 0 ? 8 : 0,
                                  .fault_odds = 5 + (unsigned)sim_random(200),
                                  .faults = (unsigned)sim_random(16)};
}

static void lose_some_of_wire(struct socket *socket) {
    struct weft_list lost = {0};
    while (socket->wire.last && sim_random(3) > 0) {
        struct weft_link *last = socket->wire.last;
        weft_list_remove(&socket->wire, last);
        weft_list_append(&lost, last);
    }
    simnet_free_all(&lost);
}

/* The other end may still be given what was on its way. It learns of the reset only by sending. */
static void reset_one_end(struct socket *socket) {
    socket->state = RESET;
    lose_some_of_wire(socket);
    sim_tally("resets", 1);
}

static void take_link_down(struct device *device) {
    uint64_t until = simnet_now() + sim_random(ticks(sim_random(2) ? 2 : 60));
    if (device->rail != simnet.config.lasting_rail && sim_random(3) == 0) until = WEFT_FOREVER;
    device->down_until = weft_max(device->down_until, until);
    sim_tally("dead_links", 1);
}

static void strike(struct socket *socket) {
    switch (simnet.only_breaks ? 3 + sim_random(2) : sim_random(6)) {
    case 0:
        take_link_down(socket->device);
        break;
    case 1:
        take_link_down(socket->device);
        socket->state = RESET;
        break;
    case 2:
        reset_one_end(socket);
        socket->other->hears_no_reset = sim_random(3) == 0 && !simnet.config.is_hardware;
        break;
    case 3:
        if (simnet.config.is_hardware) connection_fail(socket);
        if (simnet.config.jams) sim_tally("jams", 1);
        break;
    default:
        reset_one_end(socket);
        if (socket->other->state == OPEN) reset_one_end(socket->other);
    }
}

void simnet_cut_off(int rank) {
    for (unsigned rail = 0; rail < simnet.config.rails; rail++)
        device_of(rank, rail)->down_until = WEFT_FOREVER;
    sim_tally("ranks_cut_off", 1);
}

void simnet_break_connections(unsigned faults) {
    simnet.only_breaks = true;
    simnet.config.faults = faults;
    simnet.config.fault_odds = 2;
}

void simnet_stop(int rank, uint64_t until) {
    for (unsigned rail = 0; rail < simnet.config.rails; rail++)
        device_of(rank, rail)->stopped_until = until;
}

void maybe_strike(struct socket *socket) {
    if (simnet.config.faults == 0 || sim_random(simnet.config.fault_odds) > 0) return;
    simnet.config.faults--;
    strike(sim_random(2) && socket->other->state == OPEN ? socket->other : socket);
}

/* The dialer then waits for ever, with nothing to send that would tell it. */
void maybe_lose_acceptance(struct socket *accepted) {
    if (simnet.config.faults == 0 || sim_random(20) > 0) return;
    simnet.config.faults--;
    accepted->state = RESET;
    accepted->other->state = FORSAKEN;
    sim_tally("lost_acceptances", 1);
}
