/* The last barrier. A rank closes its transports straight after it, so none of its messages may
 * still need their sender by then. A launcher's barrier has no such messages. Without one, word
 * goes up a tree and comes down again, and the way down needs no answer. */
#include "base/clock.h"
#include "boot/boot.h"
#include "dispatch/dispatch.h"
#include "spmd/exit.h"
#include "spmd/job.h"

#include <stdio.h>

enum { FAN_OUT = 8, SETTLE_POLL_NS = 20000 };

static int parent_of(int rank) { return rank == 0 ? -1 : (rank - 1) / FAN_OUT; }

static int child_count(void) {
    int64_t count = weft_boot.size - ((int64_t)weft_boot.rank * FAN_OUT + 1);
    return count < 0 ? 0 : count > FAN_OUT ? FAN_OUT : (int)count;
}

static enum weft_verdict handle_notice(struct weft_endpoint *source, const void *data,
                                       size_t size) {
    (void)data;
    if (size != 0 || source->peer >= weft_boot.size) return WEFT_MALFORMED;
    if (source->peer == parent_of(weft_boot.rank)) {
        weft_runtime.is_released = true;
    } else if (parent_of(source->peer) == weft_boot.rank) {
        weft_runtime.children_ready++;
    } else {
        return WEFT_MALFORMED;
    }
    return WEFT_HANDLED;
}

void weft_final_barrier_start(struct weft_worker *worker) {
    weft_record_register(worker, WEFT_KIND_FINAL_BARRIER,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, false, handle_notice});
}

static void describe(void *unused, char *text, size_t size) {
    (void)unused;
    snprintf(text, size, "the other ranks to finish weft_finalize");
}

static bool children_are_ready(void *unused) {
    (void)unused;
    return weft_runtime.children_ready >= child_count();
}

static bool is_released(void *unused) {
    (void)unused;
    return weft_runtime.is_released;
}

static void notify(struct weft_worker *worker, int rank) {
    weft_record_send(weft_endpoint_to(worker, rank), WEFT_KIND_FINAL_BARRIER, NULL, 0);
}

static weft_status await(struct weft_worker *worker, bool (*done)(void *unused)) {
    return weft_await(worker, &(struct weft_waiter){.done = done, .describe = describe});
}

static weft_status walk_the_tree(struct weft_worker *worker) {
    weft_status status = weft_records_drain(worker);
    if (status == WEFT_OK) status = await(worker, children_are_ready);
    if (status == WEFT_OK && weft_boot.rank > 0) {
        notify(worker, parent_of(weft_boot.rank));
        status = await(worker, is_released);
    }
    for (int child = 0; status == WEFT_OK && child < child_count(); child++) {
        int rank = weft_boot.rank * FAN_OUT + 1 + child;
        weft_endpoint_linger(weft_endpoint_to(worker, rank));
        notify(worker, rank);
    }
    return status;
}

static void finish_sending(struct weft_worker *worker) {
    weft_poll(worker);
    while (weft_transports_are_busy(worker))
        if (!weft_poll(worker)) weft_sleep_ns(SETTLE_POLL_NS);
}

void weft_serve_once(void) {
    struct weft_worker *worker = weft_runtime.worker;
    weft_worker_enter(worker);
    weft_poll(worker);
    weft_worker_leave(worker);
}

weft_status weft_final_barrier(struct weft_worker *worker) {
    const struct weft_launcher *launcher = weft_boot.launcher;
    weft_worker_enter(worker);
    weft_status status = launcher->barrier ? WEFT_OK : walk_the_tree(worker);
    finish_sending(worker);
    weft_worker_leave(worker);
    return launcher->barrier ? launcher->barrier(weft_serve_once) : status;
}
