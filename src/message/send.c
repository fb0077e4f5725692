/* The sender's side of a message. */
#include "base/error.h"
#include "base/settings.h"
#include "dispatch/dispatch.h"
#include "message/handles.h"

#include <stdlib.h>

/* Fits a record to any peer. */
enum { ALWAYS_FITS = 7900 };

/* Adds too little to what an envelope costs its receiver to be worth a second exchange. */
enum { RIDES_ALONG = 64 };

/* By rank in the job: whether it holds too many unmatched messages to be sent data unasked. */
static bool *throttled;

static bool may_send_data(int peer, size_t bytes) {
    return bytes <= weft_settings.eager_threshold && !throttled[peer] &&
           (bytes <= ALWAYS_FITS || bytes <= weft_record_limit(peer) - sizeof(struct weft_rts));
}

bool weft_send_at_once(const struct weft_key *key, const void *data, size_t bytes) {
    if (!may_send_data(key->peer, bytes)) return false;
    struct weft_envelope *record =
        weft_record_reserve(key->peer, WEFT_KIND_EAGER, sizeof *record + bytes);
    if (!record) return false;
    *record = (struct weft_envelope){key->context, key->tag, 0, WEFT_MESSAGE_INLINE};
    weft_copy(record + 1, data, bytes);
    weft_record_commit();
    return true;
}

static struct weft_envelope envelope_of(const struct weft_transfer *send, uint32_t flags) {
    const struct weft_key *key = &send->entry.key;
    return (struct weft_envelope){key->context, key->tag, send->signature, flags};
}

static void pack(struct weft_transfer *send, void *packed, size_t bytes) {
    if (send->cursor) {
        weft_cursor_pack(send->cursor, send->data, packed, bytes);
    } else {
        weft_copy(packed, weft_at(send->data, (int64_t)send->moved), bytes);
    }
    send->moved += bytes;
}

static bool send_eagerly(struct weft_transfer *send) {
    struct weft_envelope *record = weft_record_reserve(
        send->entry.key.peer, send->urgent ? WEFT_KIND_EAGER_URGENT : WEFT_KIND_EAGER,
        sizeof *record + send->bytes);
    if (!record) return false;
    *record = envelope_of(send, WEFT_MESSAGE_INLINE);
    pack(send, record + 1, send->bytes);
    weft_record_commit();
    weft_transfer_end(send, WEFT_TRANSFER_DONE);
    return true;
}

static void expose(struct weft_transfer *send, struct weft_remote_memory *memory) {
    int peer = send->entry.key.peer;
    uint64_t threshold =
        weft_is_near(peer) ? weft_settings.single_copy_threshold : weft_settings.direct_threshold;
    if (send->cursor || send->bytes == 0 || send->bytes < threshold) return;
    struct weft_transport *route = weft_route(peer);
    send->send.exposed = route->ops->register_memory(
        route, (struct weft_memory){.base = send->data, .bytes = send->bytes}, memory,
        &send->send.registration);
}

static void conceal(struct weft_transfer *send) {
    struct weft_transport *route = weft_route(send->entry.key.peer);
    if (send->send.exposed) route->ops->deregister_memory(route, send->send.registration);
    send->send.exposed = false;
}

static bool send_rts(struct weft_transfer *send, bool with_data) {
    struct weft_remote_memory memory = {0};
    if (!with_data) expose(send, &memory);
    struct weft_rts *record = weft_record_reserve(send->entry.key.peer, WEFT_KIND_RTS,
                                                  sizeof *record + (with_data ? send->bytes : 0));
    if (!record) {
        conceal(send);
        return false;
    }
    uint32_t flags = send->send.exposed ? WEFT_MESSAGE_REGISTERED : 0;
    weft_handle_open(send);
    *record = (struct weft_rts){envelope_of(send, with_data ? WEFT_MESSAGE_INLINE : flags),
                                send->bytes, send->handle, memory};
    if (with_data) pack(send, record + 1, send->bytes);
    send->stage = WEFT_SEND_ANNOUNCED;
    weft_record_commit();
    return true;
}

/* Sends the message's first record, if there is room. */
static bool announce(struct weft_sender *sender) {
    struct weft_transfer *send = WEFT_CONTAINER(sender, struct weft_transfer, send.sender);
    if (send->send.cancelling) {
        weft_transfer_end(send, WEFT_TRANSFER_CANCELLED);
        return true;
    }
    bool with_data = may_send_data(send->entry.key.peer, send->bytes);
    if (with_data && !send->synchronous) return send_eagerly(send);
    return send_rts(send, with_data || send->bytes <= RIDES_ALONG);
}

void weft_send_begin(struct weft_transfer *send) {
    send->stage = WEFT_SEND_QUEUED;
    send->message_bytes = send->bytes;
    send->moved = 0;
    send->send.exposed = send->send.cancelling = false;
    send->send.sender = (struct weft_sender){.resume = announce};
    if (!announce(&send->send.sender))
        weft_sender_start(send->entry.key.peer, WEFT_LANE_MESSAGE, &send->send.sender);
}

void weft_send_cancel(struct weft_transfer *send) {
    if (send->send.cancelling) return;
    send->send.cancelling = true;
    if (send->stage != WEFT_SEND_ANNOUNCED) return;
    struct weft_rts record = {.envelope = envelope_of(send, 0), .send = send->handle};
    weft_record_send(send->entry.key.peer, WEFT_KIND_CANCEL, &record, sizeof record, NULL, 0);
}

void weft_send_abandon(struct weft_transfer *send) {
    conceal(send);
    weft_handle_close(send);
}

static bool stream(struct weft_sender *sender) {
    struct weft_transfer *send = WEFT_CONTAINER(sender, struct weft_transfer, send.sender);
    int peer = send->entry.key.peer;
    size_t most = weft_record_limit(peer) - sizeof(struct weft_chunk);
    while (send->moved < send->bytes) {
        size_t bytes = weft_min(send->bytes - send->moved, most);
        struct weft_chunk *record =
            weft_record_reserve(peer, WEFT_KIND_CHUNK, sizeof *record + bytes);
        if (!record) return false;
        *record = (struct weft_chunk){send->peer_handle, send->moved};
        pack(send, record + 1, bytes);
        weft_record_commit();
    }
    weft_transfer_end(send, WEFT_TRANSFER_DONE);
    return true;
}

static enum weft_verdict handle_cts(int source, const void *data, size_t size) {
    const struct weft_cts *cts = data;
    if (size != sizeof *cts) return WEFT_MALFORMED;
    struct weft_transfer *send = weft_handle_find(cts->send, source, WEFT_SEND_ANNOUNCED);
    if (!send || send->moved > 0 || cts->bytes > send->bytes) return WEFT_MALFORMED;
    weft_send_abandon(send);
    send->stage = WEFT_SEND_STREAMING;
    send->bytes = cts->bytes;
    send->peer_handle = cts->receive;
    send->send.sender = (struct weft_sender){.resume = stream};
    weft_sender_start(source, WEFT_LANE_MESSAGE, &send->send.sender);
    return WEFT_HANDLED;
}

static enum weft_verdict handle_fin(int source, const void *data, size_t size) {
    static const enum weft_stage ends[] = {[WEFT_FIN_RECEIVED] = WEFT_TRANSFER_DONE,
                                           [WEFT_FIN_CANCELLED] = WEFT_TRANSFER_CANCELLED,
                                           [WEFT_FIN_REFUSED] = WEFT_TRANSFER_REFUSED};
    const struct weft_fin *fin = data;
    if (size != sizeof *fin || fin->outcome > WEFT_FIN_REFUSED) return WEFT_MALFORMED;
    struct weft_transfer *send = weft_handle_find(fin->send, source, WEFT_SEND_ANNOUNCED);
    if (!send) return WEFT_MALFORMED;
    weft_send_abandon(send);
    bool never_received = fin->outcome != WEFT_FIN_RECEIVED;
    weft_transfer_end(send, never_received && send->send.cancelling ? WEFT_TRANSFER_CANCELLED
                                                                    : ends[fin->outcome]);
    return WEFT_HANDLED;
}

static enum weft_verdict handle_throttle(int source, const void *data, size_t size) {
    const struct weft_throttle *throttle = data;
    if (size != sizeof *throttle) return WEFT_MALFORMED;
    throttled[source] = throttle->envelopes_only != 0;
    return WEFT_HANDLED;
}

weft_status weft_sends_start(void) {
    static const struct weft_record_kind cts = {WEFT_LANE_CONTROL, true, handle_cts};
    static const struct weft_record_kind fin = {WEFT_LANE_CONTROL, true, handle_fin};
    static const struct weft_record_kind throttle = {WEFT_LANE_CONTROL, false, handle_throttle};
    weft_record_register(WEFT_KIND_CTS, &cts);
    weft_record_register(WEFT_KIND_FIN, &fin);
    weft_record_register(WEFT_KIND_THROTTLE, &throttle);
    throttled = calloc((size_t)weft_job.size, sizeof *throttled);
    return throttled ? WEFT_OK : weft_fail(WEFT_ERR_NO_MEMORY, "no memory for the message tables");
}

void weft_sends_stop(void) {
    free(throttled);
    throttled = NULL;
}
