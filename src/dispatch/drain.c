/* Finding out that everything sent has been handled: a marker follows it down each lane used. */
#include "dispatch/dispatch.h"
#include "dispatch/internal.h"
#include "dispatch/progress.h"

#include <stdio.h>
#include <stdlib.h>

struct marker {
    struct weft_sender sender;
    struct weft_peer *peer;
    enum weft_lane lane;
};

static size_t markers_out;

static bool send_marker(struct weft_sender *sender) {
    struct marker *marker = WEFT_CONTAINER(sender, struct marker, sender);
    if (!weft_record_reserve_in(marker->peer, marker->lane, WEFT_KIND_MARKER, 0)) return false;
    weft_record_commit();
    marker->peer->used_lanes &= (uint8_t) ~(1U << marker->lane);
    free(marker);
    return true;
}

enum weft_verdict weft_marker_reached(int source) {
    weft_record_send(source, WEFT_KIND_MARKER_REACHED, NULL, 0, NULL, 0);
    return WEFT_HANDLED;
}

static enum weft_verdict count_answer(int source, const void *data, size_t size) {
    (void)source, (void)data, (void)size;
    if (markers_out == 0) return WEFT_MALFORMED;
    markers_out--;
    return WEFT_HANDLED;
}

void weft_drain_start(void) {
    weft_record_kinds[WEFT_KIND_MARKER].urgent = true;
    weft_record_register(WEFT_KIND_MARKER_REACHED,
                         &(struct weft_record_kind){WEFT_LANE_CONTROL, false, count_answer});
}

static void mark_lanes(struct weft_peer *peer) {
    /* The control lane is left out: it carries the answers, so it would never fall quiet. */
    for (int lane = 0; lane < WEFT_CREDITED_LANES; lane++) {
        if (!(peer->used_lanes & 1U << lane) && !peer->senders[lane].first) continue;
        struct marker *marker = weft_allocate_or_die(sizeof *marker, "finalize");
        *marker = (struct marker){{.resume = send_marker}, peer, (enum weft_lane)lane};
        markers_out++;
        weft_sender_start(peer->rank, marker->lane, &marker->sender);
    }
}

static bool is_drained(void *context) {
    (void)context;
    return markers_out == 0 && !weft_outbox_is_stalled();
}

static void describe(void *context, char *text, size_t size) {
    (void)context;
    snprintf(text, size, "other ranks to handle what this rank sent before finalize");
}

uint64_t weft_dispatch_drain(void) {
    weft_active_close();
    /* Counted first: what handlers send during the wait is not behind these markers. */
    uint64_t sent = weft_active_sent();
    for (int rank = 0; rank < weft_job.size; rank++)
        if (weft_peers[rank]) mark_lanes(weft_peers[rank]);
    weft_await(&(struct weft_waiter){.done = is_drained, .describe = describe});
    return sent;
}
