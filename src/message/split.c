/* A large message on a node, copied by both of its ranks at once: the sender puts the first half,
 * and the receiver gets the second. If either cannot, all of it goes again as chunks. */
#include "base/clock.h"
#include "message/route.h"
#include "message/state.h"

static size_t senders_part(const struct weft_transfer *receive) {
    return weft_round_up(weft_wanted_bytes(receive) / 2, WEFT_CACHE_LINE);
}

bool weft_receive_split(struct weft_transfer *receive, struct weft_remote_memory data,
                        struct weft_route_trial trial) {
    struct weft_endpoint *source = receive->endpoint;
    size_t first = senders_part(receive), second = weft_wanted_bytes(receive) - first;
    struct weft_memory place = {receive->data, first, WEFT_MEMORY_HOST, false};
    if (!weft_register(source->worker, source->peer, place, &receive->receive.registered))
        return false;
    receive->stage = WEFT_RECEIVE_SPLIT;
    weft_handle_open(&source->worker->messages->handles, receive);
    struct weft_split record = {{receive->peer_handle, receive->handle, first},
                                receive->receive.registered.remote};
    weft_record_send(source, WEFT_KIND_SPLIT, &record, sizeof record);
    struct weft_direct get = {.kind = WEFT_DIRECT_GET,
                              .local = {.base = receive->data + first, .bytes = second},
                              .remote = data};
    get.remote.address += first;
    uint64_t start = weft_clock_ns();
    if (!weft_endpoint_copy(source, get)) return true;
    receive->moved = second;
    weft_route_note_direct(trial, weft_clock_ns() - start, second);
    return true;
}

static enum weft_verdict handle_split(struct weft_endpoint *source, const void *data, size_t size) {
    const struct weft_split *split = data;
    if (size != sizeof *split || !weft_endpoint_can(source)->copies_directly) return WEFT_MALFORMED;
    struct weft_transfer *send = weft_transfer_named(source, split->part.send, WEFT_SEND_ANNOUNCED);
    if (!send || !send->send.registered.transport || split->part.bytes > send->bytes)
        return WEFT_MALFORMED;
    struct weft_direct put = {.kind = WEFT_DIRECT_PUT,
                              .local = {.base = send->data, .bytes = split->part.bytes},
                              .remote = split->place};
    struct weft_split_answer answer = {split->part.receive, weft_endpoint_copy(source, put)};
    weft_record_send(source, WEFT_KIND_SPLIT_ANSWER, &answer, sizeof answer);
    return WEFT_HANDLED;
}

static enum weft_verdict handle_answer(struct weft_endpoint *source, const void *data,
                                       size_t size) {
    const struct weft_split_answer *answer = data;
    if (size != sizeof *answer) return WEFT_MALFORMED;
    struct weft_transfer *receive =
        weft_transfer_named(source, answer->receive, WEFT_RECEIVE_SPLIT);
    if (!receive) return WEFT_MALFORMED;
    if (answer->has_put) receive->moved += senders_part(receive);
    if (receive->moved == weft_wanted_bytes(receive)) {
        weft_send_fin(source, receive->peer_handle, WEFT_FIN_RECEIVED);
        weft_receive_end_handled(receive, WEFT_TRANSFER_DONE);
    } else {
        weft_deregister(&receive->receive.registered);
        weft_receive_ask_for_chunks(receive);
    }
    return WEFT_HANDLED;
}

void weft_splits_start(struct weft_worker *worker) {
    weft_record_register(worker, WEFT_KIND_SPLIT,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, true, handle_split});
    weft_record_register(worker, WEFT_KIND_SPLIT_ANSWER,
                         (struct weft_record_kind){WEFT_LANE_CONTROL, true, handle_answer});
}
