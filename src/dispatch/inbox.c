/* Received frames: checking them, running their records, and holding those that must wait. */
#include "base/counters.h"
#include "base/log.h"
#include "base/settings.h"
#include "dispatch/engine.h"
#include "dispatch/internal.h"
#include "dispatch/progress.h"

#include <stdlib.h>

/* The records of a frame that have not run yet. */
struct held_frame {
    struct weft_link link;
    size_t size;
    size_t done;
    uint64_t records[];
};

static struct weft_list holding_peers;

/* What a helper had to put off, a thread of the program may be able to run. */
static bool program_should_retry;
static bool helper_should_retry;

static void drop(const struct weft_peer *peer) {
    weft_count(WEFT_COUNT_FRAMES_DROPPED, 1);
    weft_log(WEFT_LOG_WARNING, "dropped a malformed frame from rank %d", peer->rank);
}

static enum weft_verdict run_record(const struct weft_peer *peer, unsigned lane,
                                    const struct weft_record_header *header, const void *data) {
    if (header->kind == WEFT_KIND_MARKER) return weft_marker_reached(peer->rank);
    if (header->kind >= WEFT_KINDS) return WEFT_MALFORMED;
    const struct weft_record_kind *kind = &weft_record_kinds[header->kind];
    if (!kind->handle || kind->lane != lane) return WEFT_MALFORMED;
    return kind->handle(peer->rank, data, header->size);
}

/* Returns how many bytes are dealt with: fewer than `size` if a record was put off. */
static size_t run_records(const struct weft_peer *peer, unsigned lane, const char *records,
                          size_t size) {
    size_t done = 0;
    while (done < size) {
        struct weft_record_header header;
        memcpy(&header, records + done, sizeof header);
        size_t space = weft_record_space(header.size);
        enum weft_verdict verdict = WEFT_MALFORMED;
        if (space <= size - done)
            verdict = run_record(peer, lane, &header, records + done + sizeof header);
        if (verdict == WEFT_NOT_NOW) return done;
        if (verdict == WEFT_MALFORMED) {
            drop(peer);
            break;
        }
        done += space;
    }
    return size;
}

static void finish_frame(struct weft_peer *peer, unsigned lane) {
    if (lane == WEFT_LANE_CONTROL) return;
    if (peer->owed[lane] < UINT8_MAX) peer->owed[lane]++;
    peer->all_owed++;
    if (2U * peer->owed[lane] < weft_settings.network_depth) return;
    if (!weft_credits_return(peer)) weft_outbox_stall(peer);
}

static void hold(struct weft_peer *peer, unsigned lane, const char *records, size_t size) {
    struct held_frame *frame = weft_allocate_or_die(sizeof *frame + size, "a waiting message");
    frame->size = size;
    memcpy(frame->records, records, size);
    weft_list_append(&peer->held[lane], &frame->link);
    if (!weft_list_holds(&holding_peers, &peer->holding_link))
        weft_list_append(&holding_peers, &peer->holding_link);
    if (weft_thread.is_helper) program_should_retry = true;
}

static bool take_credits(struct weft_peer *peer, const struct weft_frame_header *header) {
    static const uint8_t none[WEFT_CREDITED_LANES];
    if (memcmp(header->credits, none, sizeof none) == 0) return true;
    for (int lane = 0; lane < WEFT_CREDITED_LANES; lane++)
        if ((uint64_t)peer->credits[lane] + header->credits[lane] > weft_settings.network_depth)
            return false;
    for (int lane = 0; lane < WEFT_CREDITED_LANES; lane++)
        peer->credits[lane] = (uint8_t)(peer->credits[lane] + header->credits[lane]);
    return true;
}

void weft_inbox_deliver(void *owner, int source, const void *frame, size_t size) {
    (void)owner;
    struct weft_peer *peer = weft_peer(source);
    const struct weft_frame_header *header = frame;
    if (size < sizeof *header || size % 8 != 0) {
        drop(peer);
        return;
    }
    unsigned lane = header->lane;
    if (lane >= WEFT_LANES || !take_credits(peer, header)) {
        drop(peer);
        return;
    }
    const char *records = (const char *)(header + 1);
    size -= sizeof *header;
    size_t done = peer->held[lane].first ? 0 : run_records(peer, lane, records, size);
    if (done < size) {
        hold(peer, lane, records + done, size - done);
    } else {
        finish_frame(peer, lane);
    }
}

/* Returns whether any record ran. */
static bool retry_lane(struct weft_peer *peer, unsigned lane) {
    bool ran = false;
    while (peer->held[lane].first) {
        struct held_frame *frame = WEFT_CONTAINER(peer->held[lane].first, struct held_frame, link);
        size_t done = run_records(peer, lane, (char *)frame->records + frame->done,
                                  frame->size - frame->done);
        ran |= done > 0;
        frame->done += done;
        if (frame->done < frame->size) break;
        weft_list_remove(&peer->held[lane], &frame->link);
        free(frame);
        finish_frame(peer, lane);
    }
    return ran;
}

bool weft_inbox_retry(void) {
    if (!(weft_thread.is_helper ? helper_should_retry : program_should_retry)) return false;
    helper_should_retry = false;
    if (!weft_thread.is_helper) program_should_retry = false;
    bool ran = false;
    for (struct weft_link *link = holding_peers.first, *next; link; link = next) {
        struct weft_peer *peer = WEFT_CONTAINER(link, struct weft_peer, holding_link);
        bool holds = false;
        for (unsigned lane = 0; lane < WEFT_LANES; lane++) {
            ran |= retry_lane(peer, lane);
            holds |= peer->held[lane].first != NULL;
        }
        next = link->next;
        if (!holds) weft_list_remove(&holding_peers, link);
    }
    return ran;
}

void weft_records_retry(void) {
    if (!holding_peers.first) return;
    program_should_retry = helper_should_retry = true;
    weft_notify();
    weft_helper_watch();
}

void weft_inbox_discard(struct weft_peer *peer) {
    for (int lane = 0; lane < WEFT_LANES; lane++)
        for (struct weft_link *link; (link = weft_list_pop(&peer->held[lane]));)
            free(WEFT_CONTAINER(link, struct held_frame, link));
    if (weft_list_holds(&holding_peers, &peer->holding_link))
        weft_list_remove(&holding_peers, &peer->holding_link);
}
