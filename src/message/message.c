/* Starting and stopping tagged messages, and failing those of a lost peer. */
#include "base/allocate.h"
#include "message/state.h"

#include <stdio.h>
#include <stdlib.h>

static void fail_transfers(struct weft_endpoint *lost) {
    const struct weft_handles *handles = &lost->worker->messages->handles;
    for (uint32_t i = 0; i < handles->count; i++) {
        struct weft_transfer *transfer = handles->slots[i].transfer;
        if (!transfer || transfer->entry.key.peer != lost->peer) continue;
        if (transfer->stage == WEFT_SEND_ANNOUNCED) {
            weft_send_end_announced(transfer, WEFT_TRANSFER_FAILED);
        } else {
            weft_receive_end_handled(transfer, WEFT_TRANSFER_FAILED);
        }
    }
    weft_receives_fail_posted(lost);
}

void weft_messages_start(struct weft_worker *worker) {
    worker->messages = weft_allocate_or_die(sizeof *worker->messages, "the message tables");
    weft_sends_start(worker);
    weft_matching_start(worker);
    weft_receives_start(worker);
    weft_splits_start(worker);
    weft_on_endpoint_loss(worker, fail_transfers);
}

static bool nothing_moves(void *messages) {
    return ((const struct weft_messages *)messages)->moving.first == NULL;
}

static void describe_drain(void *context, char *text, size_t size) {
    (void)context;
    snprintf(text, size, "the rest of a message whose request was never waited for");
}

weft_status weft_messages_drain(struct weft_worker *worker) {
    struct weft_waiter waiter = {nothing_moves, describe_drain, .context = worker->messages};
    return weft_await(worker, &waiter);
}

struct from_members {
    const weft_team *team;
    uint64_t last; /* later receives are those of other threads, which may never pause */
};

static bool have_their_data(void *context) {
    const struct from_members *wanted = context;
    for (struct weft_link *link = wanted->team->worker->messages->moving.first; link;
         link = link->next) {
        const struct weft_transfer *receive =
            WEFT_CONTAINER(link, struct weft_transfer, receive.link);
        if (receive->receive.order > wanted->last) break;
        if (weft_team_rank_of(wanted->team, receive->endpoint->peer) >= 0) return false;
    }
    return true;
}

weft_status weft_messages_drain_from(const weft_team *team) {
    struct from_members wanted = {team, team->worker->messages->ever_moving};
    return weft_await(team->worker, &(struct weft_waiter){have_their_data, describe_drain, &wanted,
                                                          .fails_by_itself = true});
}

void weft_messages_stop(struct weft_worker *worker) {
    struct weft_messages *messages = worker->messages;
    for (uint32_t i = 0; i < messages->handles.count; i++) {
        struct weft_transfer *transfer = messages->handles.slots[i].transfer;
        if (transfer && transfer->stage == WEFT_SEND_ANNOUNCED)
            weft_deregister(&transfer->send.registered);
    }
    free(messages->handles.slots);
    weft_queues_clear(&messages->posted.queues);
    weft_pending_op_stop(&messages->pending);
    weft_unexpected_stop(worker);
    free(messages);
    worker->messages = NULL;
}
