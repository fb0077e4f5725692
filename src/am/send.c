/* Active messages: sending requests and replies, in as many records as they need. */
#include "am/internal.h"
#include "base/allocate.h"
#include "base/bytes.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

struct outgoing {
    struct weft_sender sender;
    struct weft_endpoint *target;
    unsigned kind;
    bool is_over; /* sent, or its target is lost */
    struct weft_am_header header;
    const void *arguments;
    const char *payload; /* what is left of it */
    size_t left;
};

uint64_t weft_am_sent(const struct weft_worker *worker) { return worker->am->sent; }

static struct outgoing *outgoing_of(struct weft_sender *sender) {
    return WEFT_CONTAINER(sender, struct outgoing, sender);
}

static bool send_records(struct weft_sender *sender) {
    struct outgoing *out = outgoing_of(sender);
    size_t limit = weft_record_limit(out->target) - sizeof out->header;
    do {
        size_t arguments =
            out->header.continues ? 0 : out->header.argument_count * sizeof(uint64_t);
        size_t piece = weft_min(out->left, limit - arguments);
        char *record =
            weft_record_reserve(out->target, out->kind, sizeof out->header + arguments + piece);
        if (!record) return false;
        memcpy(record, &out->header, sizeof out->header);
        weft_copy(record + sizeof out->header, out->arguments, arguments);
        weft_copy(record + sizeof out->header + arguments, out->payload, piece);
        weft_record_commit(out->target);
        out->header.continues = 1;
        out->left -= piece;
        if (out->left > 0) out->payload += piece;
    } while (out->left > 0);
    out->is_over = true;
    return true;
}

static weft_status prepare(const char *call, const struct weft_am_state *am, struct outgoing *out,
                           unsigned id, size_t argument_count) {
    if (id >= WEFT_AM_HANDLERS || !am->entries[id].handler)
        return weft_fail(WEFT_ERR_HANDLER, "%s: handler %u is not registered", call, id);
    if (argument_count > WEFT_AM_MAX_ARGUMENTS)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: %zu arguments, but at most %d are allowed", call,
                         argument_count, WEFT_AM_MAX_ARGUMENTS);
    if (argument_count > 0 && !out->arguments)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the arguments are null", call);
    if (out->left > 0 && !out->payload)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the payload is null", call);
    if (out->left > WEFT_AM_LARGEST_PAYLOAD)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: a payload of %zu bytes is too large", call,
                         out->left);
    /* Stored whole: field by field, the loads in between would stall. */
    struct weft_am_header header = {
        .handler = id & 0xff,
        .argument_count = argument_count & 0x1f,
        .payload_size = out->left & WEFT_AM_LARGEST_PAYLOAD,
    };
    memcpy(&out->header, &header, sizeof header);
    out->kind += am->entries[id].any_thread; /* the urgent form */
    return WEFT_OK;
}

static void give_up(struct weft_sender *sender) { outgoing_of(sender)->is_over = true; }

static bool is_over(void *context) { return ((const struct outgoing *)context)->is_over; }

static void describe(void *context, char *text, size_t size) {
    const struct outgoing *out = context;
    snprintf(text, size, "rank %d to run earlier active messages, so that one for handler %u fits",
             out->target->peer, (unsigned)out->header.handler);
}

static weft_status send_rest_and_wait(struct outgoing *out) {
    struct weft_endpoint *target = out->target;
    out->sender = (struct weft_sender){.resume = send_records, .fail = give_up};
    weft_sender_start(target, WEFT_LANE_REQUEST, &out->sender);
    struct weft_waiter waiter = {is_over, describe, out, &target->peer, .fails_by_itself = true};
    weft_await(target->worker, &waiter);
    return target->loss ? weft_endpoint_failure(target) : WEFT_OK;
}

weft_status weft_am_send(int target, unsigned id, const uint64_t *arguments, size_t argument_count,
                         const void *payload, size_t payload_size) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    struct weft_worker *worker = weft_call_worker();
    if (target < 0 || target >= worker->job.size)
        return weft_call_end(weft_fail(WEFT_ERR_RANK, "weft_am_send: no rank %d in a job of %d",
                                       target, worker->job.size));
    struct outgoing out = {.target = weft_endpoint_to(worker, target),
                           .kind = WEFT_KIND_REQUEST,
                           .arguments = arguments,
                           .payload = payload,
                           .left = payload_size};
    status = prepare(__func__, worker->am, &out, id, argument_count);
    if (status != WEFT_OK) return weft_call_end(status);
    worker->am->sent++;
    if (!send_records(&out.sender)) status = send_rest_and_wait(&out);
    if (out.target->holds_sends && status == WEFT_OK)
        status = weft_endpoint_await_departure(out.target);
    return weft_call_end(status);
}

static void free_copy(struct weft_sender *sender) { free(outgoing_of(sender)); }

static bool send_copy(struct weft_sender *sender) {
    if (!send_records(sender)) return false;
    free_copy(sender);
    return true;
}

/* A handler cannot wait, so the rest of its reply is copied and leaves from progress. */
static weft_status send_rest_later(const struct outgoing *out) {
    if (out->target->loss) return weft_endpoint_failure(out->target);
    size_t arguments = out->header.argument_count * sizeof(uint64_t);
    struct outgoing *copy =
        weft_allocate_or_die(sizeof *copy + arguments + out->left, "an active message's reply");
    char *body = (char *)(copy + 1);
    weft_copy(body, out->arguments, arguments);
    weft_copy(body + arguments, out->payload, out->left);
    *copy = *out;
    copy->arguments = body;
    copy->payload = body + arguments;
    copy->sender = (struct weft_sender){.resume = send_copy, .fail = free_copy};
    weft_sender_start(copy->target, WEFT_LANE_REPLY, &copy->sender);
    return WEFT_OK;
}

/* A handler has the lock already, so a thread without it cannot be the request's handler. */
static weft_status check_unanswered(const struct weft_worker *worker, const weft_am *request) {
    if (!weft_worker_is_running(worker)) return weft_call_refuse("weft_am_reply");
    if (!request || !weft_worker_is_held(worker) || request != worker->am->running)
        return weft_fail(WEFT_ERR_STATE, "weft_am_reply: only the request's handler may reply");
    if (request->is_reply)
        return weft_fail(WEFT_ERR_STATE, "weft_am_reply: a reply cannot be answered");
    if (worker->am->running_is_answered)
        return weft_fail(WEFT_ERR_STATE,
                         "weft_am_reply: the request from rank %d has had its reply",
                         request->source);
    return WEFT_OK;
}

weft_status weft_am_reply(const weft_am *request, unsigned id, const uint64_t *arguments,
                          size_t argument_count, const void *payload, size_t payload_size) {
    struct weft_worker *worker = weft_call_worker();
    weft_status status = check_unanswered(worker, request);
    if (status != WEFT_OK) return status;
    struct outgoing out = {.target = weft_endpoint_to(worker, request->source),
                           .kind = WEFT_KIND_REPLY,
                           .arguments = arguments,
                           .payload = payload,
                           .left = payload_size};
    status = prepare(__func__, worker->am, &out, id, argument_count);
    if (status != WEFT_OK) return status;
    worker->am->running_is_answered = true;
    worker->am->sent++;
    return send_records(&out.sender) ? WEFT_OK : send_rest_later(&out);
}
