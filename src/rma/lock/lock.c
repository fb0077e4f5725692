/* Starting and stopping locks, for a worker and for each window. */
#include "rma/lock/lock.h"

#include "base/allocate.h"
#include "rma/lock/gate_io.h"
#include "rma/lock/remote.h"
#include "rma/report.h"
#include "rma/state.h"
#include "rma/window/sparse.h"

#include <stdlib.h>

void weft_locks_start(struct weft_worker *worker) {
    worker->rma->locker = weft_allocate_or_die(sizeof *worker->rma->locker, "locks");
    weft_record_register(
        worker, WEFT_KIND_LOCK_FREED,
        (struct weft_record_kind){WEFT_LANE_CONTROL, true, weft_lock_freed_received});
    weft_record_register(worker, WEFT_KIND_INQUIRY,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, true, weft_inquiry_received});
    /* In the lane of the answers, since it must not overtake the one that dropped the request. */
    weft_record_register(
        worker, WEFT_KIND_ASK_AGAIN,
        (struct weft_record_kind){WEFT_LANE_WINDOW_REPLY, true, weft_ask_again_received});
    /* Needs no credit, so that an epoch can end while the home makes no progress. */
    weft_record_register(
        worker, WEFT_KIND_GATE_REQUEST,
        (struct weft_record_kind){WEFT_LANE_CONTROL, true, weft_gate_request_received});
    weft_record_register(
        worker, WEFT_KIND_GATE_NOTICE,
        (struct weft_record_kind){WEFT_LANE_CONTROL, true, weft_gate_notice_received});
}

void weft_locks_stop(struct weft_worker *worker) { free(worker->rma->locker); }

void weft_window_locks_open(weft_window *window) {
    window->locks.locker = window->worker->rma->locker;
}

void weft_window_locks_close(weft_window *window) {
    weft_timer_stop(window->worker, &window->locks.gate.tick);
    weft_timer_stop(window->worker, &window->locks.gate.ping);
    weft_timer_stop(window->worker, &window->locks.gate.threads.delay);
    weft_sparse_free(window->locks.gate.threads.origins, window->size,
                     sizeof(struct weft_lock_origin));
    weft_lock_queue_discard(window);
}

static size_t size_of_guards(const weft_window *window) {
    return (size_t)window->neighbour_count * weft_guard_size((size_t)window->neighbour_count);
}

static bool maps_gate(const weft_window *window) { return window->neighbours[0] == WEFT_GATE_HOME; }

size_t weft_window_locks_size(const weft_window *window) {
    size_t gate = sizeof(struct weft_shared_gate) + weft_gate_size((size_t)window->size);
    return size_of_guards(window) + (maps_gate(window) ? gate : 0);
}

void weft_window_locks_map(weft_window *window, char *memory) {
    size_t guard_size = weft_guard_size((size_t)window->neighbour_count);
    for (int slot = 0; slot < window->neighbour_count; slot++)
        window->targets[window->neighbours[slot]].guard =
            (struct weft_guard *)(memory + (size_t)slot * guard_size);
    struct weft_window_locks *locks = &window->locks;
    locks->flags = &weft_own_part(window)->guard->gate_flags;
    locks->own_peer = weft_own_part(window)->peer;
    if (maps_gate(window))
        locks->gate.shared = (struct weft_shared_gate *)(memory + size_of_guards(window));
}
