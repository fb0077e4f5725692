/* Received frames: checking them, running their records, and holding those that must wait. */
#include "base/allocate.h"
#include "base/counters.h"
#include "base/log.h"
#include "base/settings.h"
#include "dispatch/internal.h"

#include <stdlib.h>

/* The records of a frame that have not run yet. */
struct held_frame {
    struct weft_link link;
    size_t size;
    size_t done;
    bool is_unpaid;
    uint64_t records[];
};

__attribute__((cold)) static void drop(const struct weft_endpoint *endpoint) {
    weft_count(WEFT_COUNT_FRAMES_DROPPED, 1);
    weft_log(WEFT_LOG_WARNING, "dropped a malformed frame from rank %d", endpoint->peer);
}

static inline enum weft_verdict run_record(struct weft_endpoint *endpoint, unsigned lane,
                                           const struct weft_record_header *header,
                                           const void *data) {
    if (header->kind == WEFT_KIND_MARKER) return weft_marker_reached(endpoint);
    if (header->kind >= WEFT_KINDS) return WEFT_MALFORMED;
    const struct weft_record_kind *kind = &endpoint->worker->kinds[header->kind];
    if (!kind->handle || kind->lane != lane) return WEFT_MALFORMED;
    return kind->handle(endpoint, data, header->size);
}

/* Returns how many bytes are dealt with: fewer than `size` if a record was put off. */
__attribute__((always_inline)) static inline size_t
run_records(struct weft_endpoint *endpoint, unsigned lane, const char *records, size_t size) {
    size_t done = 0;
    while (done < size) {
        struct weft_record_header header;
        memcpy(&header, records + done, sizeof header);
        size_t space = weft_record_space(header.size);
        enum weft_verdict verdict = WEFT_MALFORMED;
        if (space <= size - done)
            verdict = run_record(endpoint, lane, &header, records + done + sizeof header);
        if (verdict == WEFT_NOT_NOW) return done;
        if (verdict == WEFT_MALFORMED) {
            drop(endpoint);
            break;
        }
        done += space;
    }
    return size;
}

static void finish_frame(struct weft_endpoint *endpoint, unsigned lane) {
    if (lane == WEFT_LANE_CONTROL) return;
    if (endpoint->owed[lane] < UINT8_MAX) endpoint->owed[lane]++;
    endpoint->all_owed++;
    if (2U * endpoint->owed[lane] < weft_settings.network_depth) return;
    if (!weft_credits_return(endpoint)) weft_outbox_stall(endpoint);
}

__attribute__((noinline)) static void hold(struct weft_endpoint *endpoint,
                                           const struct weft_frame_header *header,
                                           const char *records, size_t size) {
    struct held_frame *frame = weft_allocate_or_die(sizeof *frame + size, "a waiting message");
    frame->size = size;
    frame->is_unpaid = header->is_unpaid;
    memcpy(frame->records, records, size);
    weft_list_append(&endpoint->held[header->lane], &frame->link);
    struct weft_inbox *inbox = &endpoint->worker->inbox;
    if (!weft_list_holds(&inbox->holding, &endpoint->holding_link))
        weft_list_append(&inbox->holding, &endpoint->holding_link);
    if (endpoint->worker->lock.in_background) inbox->program_should_retry = true;
}

static bool take_credits(struct weft_endpoint *endpoint, const struct weft_frame_header *header) {
    static const uint8_t none[WEFT_CREDITED_LANES];
    if (memcmp(header->credits, none, sizeof none) == 0) return true;
    for (int lane = 0; lane < WEFT_CREDITED_LANES; lane++)
        if ((uint64_t)endpoint->credits[lane] + header->credits[lane] > weft_settings.network_depth)
            return false;
    for (int lane = 0; lane < WEFT_CREDITED_LANES; lane++)
        endpoint->credits[lane] = (uint8_t)(endpoint->credits[lane] + header->credits[lane]);
    return true;
}

void weft_inbox_deliver(void *owner, int source, const void *frame, size_t size) {
    struct weft_endpoint *endpoint = weft_endpoint_to(owner, source);
    assert(!endpoint->loss);
    const struct weft_frame_header *header = frame;
    if (size < sizeof *header || size % 8 != 0) {
        drop(endpoint);
        return;
    }
    unsigned lane = header->lane;
    if (lane >= WEFT_LANES || !take_credits(endpoint, header)) {
        drop(endpoint);
        return;
    }
    const char *records = (const char *)(header + 1);
    size -= sizeof *header;
    size_t done = endpoint->held[lane].first ? 0 : run_records(endpoint, lane, records, size);
    if (done < size) {
        hold(endpoint, header, records + done, size - done);
    } else if (!header->is_unpaid) {
        finish_frame(endpoint, lane);
    }
}

/* Returns whether any record ran. */
static bool retry_lane(struct weft_endpoint *endpoint, unsigned lane) {
    bool ran = false;
    while (endpoint->held[lane].first) {
        struct held_frame *frame =
            WEFT_CONTAINER(endpoint->held[lane].first, struct held_frame, link);
        size_t done = run_records(endpoint, lane, (char *)frame->records + frame->done,
                                  frame->size - frame->done);
        ran |= done > 0;
        frame->done += done;
        if (frame->done < frame->size) break;
        weft_list_remove(&endpoint->held[lane], &frame->link);
        if (!frame->is_unpaid) finish_frame(endpoint, lane);
        free(frame);
    }
    return ran;
}

bool weft_inbox_retry(struct weft_worker *worker) {
    struct weft_inbox *inbox = &worker->inbox;
    bool in_background = worker->lock.in_background;
    if (!(in_background ? inbox->background_should_retry : inbox->program_should_retry))
        return false;
    inbox->background_should_retry = false;
    if (!in_background) inbox->program_should_retry = false;
    bool ran = false;
    for (struct weft_link *link = inbox->holding.first, *next; link; link = next) {
        struct weft_endpoint *endpoint = WEFT_CONTAINER(link, struct weft_endpoint, holding_link);
        bool holds = false;
        for (unsigned lane = 0; lane < WEFT_LANES; lane++) {
            ran |= retry_lane(endpoint, lane);
            holds |= endpoint->held[lane].first != NULL;
        }
        next = link->next;
        if (!holds) weft_list_remove(&inbox->holding, link);
    }
    return ran;
}

void weft_records_retry(struct weft_worker *worker) {
    struct weft_inbox *inbox = &worker->inbox;
    if (!inbox->holding.first) return;
    inbox->program_should_retry = inbox->background_should_retry = true;
    weft_notify(worker);
    weft_ensure_progress(worker);
}

void weft_inbox_discard(struct weft_endpoint *endpoint) {
    for (int lane = 0; lane < WEFT_LANES; lane++)
        for (struct weft_link *link; (link = weft_list_pop(&endpoint->held[lane]));)
            free(WEFT_CONTAINER(link, struct held_frame, link));
}
