/* Whether a rank owns its core. On a network with RDMA in hardware, such a rank has no reason to
 * sleep: a wake-up costs many times what a message does. With the worker's lock held. */
#ifndef WEFT_DISPATCH_CORE_H
#define WEFT_DISPATCH_CORE_H

#include "dispatch/worker.h"

/* One thread's clocks at one moment. All zero before the first reading. */
struct weft_core_sample {
    uint64_t time;
    uint64_t cpu_time;
};

/* Whether the job has a core for each rank, and such a network. */
static inline bool weft_core_is_dedicated(const struct weft_worker *worker) {
    return worker->network && worker->network->can.hardware_rdma && !worker->oversubscribed;
}

/* Whether a wait that has spun for WEFT_SPIN_TIME goes on polling. */
bool weft_core_may_poll(const struct weft_worker *worker, uint64_t now);

/* For such a wait: offers the core and the lock to others, and notes for how long they have had the
 * core since `sample`, which it renews. The thread must not have slept since then. */
void weft_core_offer(struct weft_worker *worker, struct weft_core_sample *sample);

#endif
