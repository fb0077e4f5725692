#include "rma/rma.h"

#include "rma/access/channel.h"
#include "rma/epoch/epoch.h"
#include "rma/lock/lock.h"
#include "rma/report.h"
#include "rma/window/memory.h"

static void serve(unsigned kind, enum weft_lane lane,
                  enum weft_verdict (*handle)(int source, const void *data, size_t size)) {
    /* All are urgent: the target is passive, and an origin may have fragments waiting. */
    weft_record_register(kind, &(struct weft_record_kind){lane, true, handle});
}

void weft_rma_start(void) {
    serve(WEFT_KIND_FRAGMENT, WEFT_LANE_WINDOW, weft_fragment_received);
    serve(WEFT_KIND_ANSWER, WEFT_LANE_WINDOW_REPLY, weft_answer_received);
    serve(WEFT_KIND_POST, WEFT_LANE_WINDOW_REPLY, weft_post_received);
    serve(WEFT_KIND_LOCK_FREED, WEFT_LANE_CONTROL, weft_lock_freed_received);
    serve(WEFT_KIND_INQUIRY, WEFT_LANE_CONTROL, weft_inquiry_received);
}

/* A start epoch is left alone: its target may never post. */
static void drain(weft_window *window) {
    enum weft_access access = weft_access_of(window);
    if (access == WEFT_ACCESS_FENCE) weft_flush_epoch("weft_finalize", window, false);
    if (access >= WEFT_ACCESS_LOCK) weft_passive_release_all("weft_finalize", window);
}

void weft_rma_drain(void) {
    weft_lock_confirm_deferred(NULL);
    weft_windows_each(drain);
}

void weft_rma_stop(void) {
    weft_windows_stop();
    weft_fragments_stop();
    weft_memory_stop();
}
