/* The sender's side of a message. */
#include "base/settings.h"
#include "dispatch/fill.h"
#include "dispatch/unpaid.h"
#include "message/route.h"
#include "message/state.h"

/* Fits a record to any peer. */
enum { ALWAYS_FITS = 7900 };

/* Data up to this size add so little to an RTS that they go with it in any case. */
enum { ALWAYS_INLINE = 64 };

/* Where the receiver copies one chunk while the sender fills the next, chunks are small enough to
 * stay in the first-level cache. With the headers around it, one takes 16 KiB of a queue. */
enum { PIPELINED_CHUNK = 16384 - 40, STAGE = 8192 };

static struct weft_transfer *send_of(struct weft_sender *sender) {
    return WEFT_CONTAINER(sender, struct weft_transfer, send.sender);
}

static void open_handle(struct weft_transfer *send) {
    struct weft_messages *messages = send->endpoint->worker->messages;
    weft_handle_open(&messages->handles, send);
    messages->sends_announced++;
    messages->last_announced_to = send->endpoint->peer;
}

static void close_handle(const struct weft_transfer *send) {
    struct weft_messages *messages = send->endpoint->worker->messages;
    weft_handle_close(&messages->handles, send);
    messages->sends_announced--;
}

static bool suits_one_frame(const struct weft_endpoint *target, size_t bytes) {
    size_t largest = weft_endpoint_can(target)->largest_eager;
    return (largest == 0 || bytes <= largest) &&
           bytes <= weft_record_limit(target) - sizeof(struct weft_rts);
}

static bool may_send_data(const struct weft_endpoint *target, size_t bytes) {
    return bytes <= weft_settings.eager_threshold && !target->flow.is_throttled &&
           (bytes <= ALWAYS_FITS || suits_one_frame(target, bytes));
}

__attribute__((noinline)) static bool send_with_credit(struct weft_endpoint *target,
                                                       uint64_t context, int64_t tag,
                                                       const void *data, size_t bytes) {
    if (!may_send_data(target, bytes) || target->holds_sends) return false;
    if (weft_fill_may_lend(target, bytes)) return false; /* a loan needs a transfer to end */
    struct weft_envelope *record =
        weft_record_reserve(target, WEFT_KIND_EAGER, sizeof *record + bytes);
    if (!record) return false;
    *record = (struct weft_envelope){context, tag, 0, WEFT_MESSAGE_INLINE};
    weft_fill(target, record + 1, data, bytes);
    weft_record_commit(target);
    return true;
}

bool weft_send_at_once(struct weft_endpoint *target, uint64_t context, int64_t tag,
                       const void *data, size_t bytes) {
    if (bytes > weft_settings.eager_threshold || target->flow.is_throttled) return false;
    struct weft_envelope *record =
        weft_unpaid_reserve(target, WEFT_KIND_EAGER, sizeof *record + bytes);
    if (!record) return send_with_credit(target, context, tag, data, bytes);
    *record = (struct weft_envelope){context, tag, 0, WEFT_MESSAGE_INLINE};
    weft_fill(target, record + 1, data, bytes);
    weft_unpaid_commit(target, sizeof *record + bytes);
    return true;
}

static struct weft_envelope envelope_of(const struct weft_transfer *send, uint32_t flags) {
    const struct weft_key *key = &send->entry.key;
    return (struct weft_envelope){key->context, key->tag, send->signature, flags};
}

__attribute__((noinline)) static void pack_in_stages(struct weft_transfer *send, char *packed,
                                                     size_t bytes) {
    _Alignas(WEFT_CACHE_LINE) char stage[STAGE];
    for (size_t done = 0, piece; done < bytes; done += piece) {
        piece = weft_min(bytes - done, sizeof stage);
        bool is_staged = !weft_fill_leave_to_caller(send->endpoint, piece);
        weft_cursor_pack(send->cursor, send->data, is_staged ? stage : packed + done, piece);
        if (is_staged) weft_fill(send->endpoint, packed + done, stage, piece);
    }
}

static void pack(struct weft_transfer *send, void *packed, size_t bytes) {
    if (!send->cursor) {
        weft_fill(send->endpoint, packed, weft_at(send->data, (int64_t)send->moved), bytes);
    } else if (weft_fill_is_contested(send->endpoint, bytes)) {
        pack_in_stages(send, packed, bytes);
    } else {
        weft_cursor_pack(send->cursor, send->data, packed, bytes);
    }
    send->moved += bytes;
}

static void end(struct weft_transfer *send, enum weft_stage stage) {
    weft_deregister(&send->send.registered);
    weft_transfer_end(send, stage);
}

static void fail(struct weft_sender *sender) { end(send_of(sender), WEFT_TRANSFER_FAILED); }

static bool end_departed(struct weft_sender *sender) {
    end(send_of(sender), WEFT_TRANSFER_DONE);
    return true;
}

/* For a send whose last record has been committed. */
static void end_once_departed(struct weft_transfer *send) {
    if (!weft_endpoint_has_unsent(send->endpoint)) {
        end(send, WEFT_TRANSFER_DONE);
        return;
    }
    send->stage = WEFT_SEND_DEPARTING;
    send->send.sender = (struct weft_sender){.resume = end_departed, .fail = fail};
    weft_sender_await_departure(send->endpoint, &send->send.sender);
}

static void loan_returned(struct weft_loan *loan) {
    struct weft_transfer *send = WEFT_CONTAINER(loan, struct weft_transfer, send.loan);
    end(send, send->endpoint->loss ? WEFT_TRANSFER_FAILED : WEFT_TRANSFER_DONE);
}

static bool lend(struct weft_transfer *send, void *place) {
    send->send.loan = (struct weft_loan){send->data, send->bytes, place, loan_returned};
    return !send->cursor && weft_fill_lend(send->endpoint, &send->send.loan);
}

static bool send_eagerly(struct weft_transfer *send) {
    struct weft_envelope *record =
        weft_record_reserve(send->endpoint, send->urgent ? WEFT_KIND_EAGER_URGENT : WEFT_KIND_EAGER,
                            sizeof *record + send->bytes);
    if (!record) return false;
    *record = envelope_of(send, WEFT_MESSAGE_INLINE);
    if (lend(send, record + 1)) {
        send->stage = WEFT_SEND_DEPARTING;
        send->moved = send->bytes;
        weft_record_commit(send->endpoint);
        return true;
    }
    pack(send, record + 1, send->bytes);
    weft_record_commit(send->endpoint);
    end_once_departed(send);
    return true;
}

/* On RDMA hardware, whatever is too large to go eagerly is, unless the user has set the threshold.
 */
static bool is_worth_getting(const struct weft_endpoint *target, size_t bytes) {
    const struct weft_capabilities *can = weft_endpoint_can(target);
    if (bytes >= can->direct_threshold) return true;
    return can->hardware_rdma && !target->worker->messages->obeys_direct_threshold &&
           (bytes > weft_settings.eager_threshold || !suits_one_frame(target, bytes));
}

/* Returns whether the receiver can get the data directly. The outcome is kept, because a send that
 * has no credit comes here at every poll. */
static bool register_once(struct weft_transfer *send) {
    struct weft_endpoint *target = send->endpoint;
    /* Peers only get from it, also in a split, where this rank is the one that puts. */
    if (!send->send.tried_to_register && !send->cursor && is_worth_getting(target, send->bytes))
        weft_register(target->worker, target->peer,
                      (struct weft_memory){send->data, send->bytes, .is_read_only = true},
                      &send->send.registered);
    send->send.tried_to_register = true;
    return send->send.registered.transport != NULL;
}

static bool send_rts(struct weft_transfer *send, bool with_data) {
    uint32_t flags = WEFT_MESSAGE_INLINE;
    if (!with_data) flags = register_once(send) ? WEFT_MESSAGE_REGISTERED : 0;
    if (flags == WEFT_MESSAGE_REGISTERED && weft_route_is_receivers(send))
        flags = WEFT_MESSAGE_GET_ONLY;
    struct weft_rts rts = {envelope_of(send, flags), send->bytes, 0};
    struct weft_rts *record =
        weft_record_reserve(send->endpoint, WEFT_KIND_RTS, sizeof rts + weft_rts_body_size(&rts));
    if (!record) return false;
    open_handle(send);
    rts.send = send->handle;
    *record = rts;
    if (flags == WEFT_MESSAGE_INLINE) pack(send, record + 1, send->bytes);
    if (flags >= WEFT_MESSAGE_REGISTERED)
        memcpy(record + 1, &send->send.registered.remote, sizeof(struct weft_remote_memory));
    send->stage = WEFT_SEND_ANNOUNCED;
    weft_record_commit(send->endpoint);
    return true;
}

static bool prefers_direct(const struct weft_transfer *send) {
    return send->overlaps && !send->cursor &&
           send->bytes >= weft_endpoint_can(send->endpoint)->direct_threshold;
}

/* Sends the message's first record, if there is room. */
static bool announce(struct weft_sender *sender) {
    struct weft_transfer *send = send_of(sender);
    assert(send->stage == WEFT_SEND_QUEUED);
    if (send->send.cancelling) {
        end(send, WEFT_TRANSFER_CANCELLED);
        return true;
    }
    bool with_data = may_send_data(send->endpoint, send->bytes) && !prefers_direct(send);
    if (with_data && !send->synchronous) return send_eagerly(send);
    return send_rts(send, with_data || send->bytes <= ALWAYS_INLINE);
}

void weft_send_begin(struct weft_transfer *send) {
    send->stage = WEFT_SEND_QUEUED;
    send->endpoint = weft_endpoint_to(send->team->worker, send->entry.key.peer);
    send->message_bytes = send->bytes;
    send->moved = 0;
    send->send.registered.transport = NULL;
    send->send.tried_to_register = send->send.cancelling = false;
    if (announce(&send->send.sender)) return;
    send->send.sender = (struct weft_sender){.resume = announce, .fail = fail};
    weft_sender_start(send->endpoint, WEFT_LANE_MESSAGE, &send->send.sender);
}

void weft_send_cancel(struct weft_transfer *send) {
    if (send->send.cancelling) return;
    send->send.cancelling = true;
    if (send->stage != WEFT_SEND_ANNOUNCED) return;
    struct weft_rts record = {.envelope = envelope_of(send, 0), .send = send->handle};
    weft_record_send(send->endpoint, WEFT_KIND_CANCEL, &record, sizeof record);
}

void weft_send_end_announced(struct weft_transfer *send, enum weft_stage stage) {
    assert(send->stage == WEFT_SEND_ANNOUNCED);
    close_handle(send);
    end(send, stage);
}

static size_t largest_chunk(const struct weft_endpoint *target) {
    size_t most = weft_record_limit(target) - sizeof(struct weft_chunk);
    return weft_endpoint_can(target)->frames_are_shared ? weft_min(most, PIPELINED_CHUNK) : most;
}

static bool send_chunk(struct weft_transfer *send, size_t bytes) {
    struct weft_endpoint *target = send->endpoint;
    struct weft_chunk *record =
        weft_record_reserve(target, WEFT_KIND_CHUNK, sizeof *record + bytes);
    if (!record) return false;
    *record = (struct weft_chunk){send->peer_handle, (uint32_t)send->moved, 0};
    pack(send, record + 1, bytes);
    record->fill_cost = weft_bulk_cost(&target->fills);
    /* A progress thread that woke for each chunk would cost more than the chunk. */
    if (send->moved < send->bytes) {
        weft_record_commit_quietly(target);
    } else {
        weft_record_commit(target);
    }
    return true;
}

static bool stream(struct weft_sender *sender) {
    struct weft_transfer *send = send_of(sender);
    size_t most = largest_chunk(send->endpoint);
    while (send->moved < send->bytes) {
        if (send_chunk(send, weft_min(send->bytes - send->moved, most))) continue;
        weft_endpoint_rouse(send->endpoint);
        return false;
    }
    end_once_departed(send);
    return true;
}

static enum weft_verdict handle_cts(struct weft_endpoint *source, const void *data, size_t size) {
    const struct weft_cts *cts = data;
    if (size != sizeof *cts) return WEFT_MALFORMED;
    struct weft_transfer *send = weft_transfer_named(source, cts->send, WEFT_SEND_ANNOUNCED);
    if (!send || send->moved > 0 || cts->bytes > send->bytes) return WEFT_MALFORMED;
    close_handle(send);
    weft_deregister(&send->send.registered);
    send->stage = WEFT_SEND_STREAMING;
    send->bytes = cts->bytes;
    send->peer_handle = cts->receive;
    send->send.sender = (struct weft_sender){.resume = stream, .fail = fail};
    weft_sender_start(source, WEFT_LANE_MESSAGE, &send->send.sender);
    return WEFT_HANDLED;
}

static enum weft_verdict handle_fin(struct weft_endpoint *source, const void *data, size_t size) {
    static const enum weft_stage ends[] = {[WEFT_FIN_RECEIVED] = WEFT_TRANSFER_DONE,
                                           [WEFT_FIN_CANCELLED] = WEFT_TRANSFER_CANCELLED,
                                           [WEFT_FIN_REFUSED] = WEFT_TRANSFER_REFUSED};
    const struct weft_fin *fin = data;
    if (size != sizeof *fin || fin->outcome > WEFT_FIN_REFUSED) return WEFT_MALFORMED;
    struct weft_transfer *send = weft_transfer_named(source, fin->send, WEFT_SEND_ANNOUNCED);
    if (!send) return WEFT_MALFORMED;
    bool is_cancelled = send->send.cancelling && fin->outcome != WEFT_FIN_RECEIVED;
    weft_send_end_announced(send, is_cancelled ? WEFT_TRANSFER_CANCELLED : ends[fin->outcome]);
    return WEFT_HANDLED;
}

static enum weft_verdict handle_throttle(struct weft_endpoint *source, const void *data,
                                         size_t size) {
    const struct weft_throttle *throttle = data;
    if (size != sizeof *throttle) return WEFT_MALFORMED;
    source->flow.is_throttled = throttle->envelopes_only != 0;
    return WEFT_HANDLED;
}

void weft_sends_start(struct weft_worker *worker) {
    worker->messages->obeys_direct_threshold = weft_setting_given(&weft_settings.direct_threshold);
    weft_record_register(worker, WEFT_KIND_CTS,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, true, handle_cts});
    weft_record_register(worker, WEFT_KIND_FIN,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, true, handle_fin});
    weft_record_register(worker, WEFT_KIND_THROTTLE,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, false, handle_throttle});
}
