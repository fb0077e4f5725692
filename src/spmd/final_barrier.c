/* The last barrier. A rank closes its transports straight after it, so none of its messages may
 * still need their sender by then. A launcher's barrier has no such messages. Without one, word
 * goes up a tree and comes down again, and the way down needs no answer. */
#include "base/clock.h"
#include "boot/boot.h"
#include "dispatch/dispatch.h"
#include "dispatch/engine.h"
#include "dispatch/progress.h"
#include "dispatch/record.h"
#include "spmd/exit.h"
#include "spmd/job.h"

#include <stdio.h>

enum { KIND_FAREWELL = WEFT_KINDS_JOB + WEFT_EXIT_KINDS, FAN_OUT = 8, SETTLE_POLL_NS = 20000 };

static int children_ready;
static bool dismissed;

static int parent_of(int rank) { return rank == 0 ? -1 : (rank - 1) / FAN_OUT; }

static int child_count(void) {
    int64_t count = weft_job.size - ((int64_t)weft_job.rank * FAN_OUT + 1);
    return count < 0 ? 0 : count > FAN_OUT ? FAN_OUT : (int)count;
}

static enum weft_verdict on_farewell(int source, const void *data, size_t size) {
    (void)data;
    if (size != 0) return WEFT_MALFORMED;
    if (source == parent_of(weft_job.rank)) {
        dismissed = true;
    } else if (parent_of(source) == weft_job.rank) {
        children_ready++;
    } else {
        return WEFT_MALFORMED;
    }
    return WEFT_HANDLED;
}

void weft_final_barrier_start(void) {
    static const struct weft_record_kind kind = {.lane = WEFT_LANE_CONTROL, .handle = on_farewell};
    weft_record_register(KIND_FAREWELL, &kind);
}

static void describe(void *unused, char *text, size_t size) {
    (void)unused;
    snprintf(text, size, "the other ranks to finish weft_finalize");
}

static bool children_are_ready(void *unused) {
    (void)unused;
    return children_ready >= child_count();
}

static bool is_dismissed(void *unused) {
    (void)unused;
    return dismissed;
}

static void finish_sending(void) {
    weft_poll();
    while (weft_job.far && weft_job.far->ops->busy(weft_job.far))
        if (!weft_poll()) weft_sleep_ns(SETTLE_POLL_NS);
}

static void walk_the_tree(void) {
    weft_dispatch_drain();
    weft_await(&(struct weft_waiter){.done = children_are_ready, .describe = describe});
    if (weft_job.rank > 0) {
        weft_record_send(parent_of(weft_job.rank), KIND_FAREWELL, NULL, 0, NULL, 0);
        weft_await(&(struct weft_waiter){.done = is_dismissed, .describe = describe});
    }
    for (int child = 0; child < child_count(); child++)
        weft_record_send(weft_job.rank * FAN_OUT + 1 + child, KIND_FAREWELL, NULL, 0, NULL, 0);
}

static void serve(void) {
    weft_engine_enter();
    weft_poll();
    weft_engine_leave();
}

weft_status weft_final_barrier(void) {
    const struct weft_launcher *launcher = weft_boot.launcher;
    weft_engine_enter();
    if (!launcher->barrier) walk_the_tree();
    finish_sending();
    weft_engine_leave();
    return launcher->barrier ? launcher->barrier(serve) : WEFT_OK;
}
