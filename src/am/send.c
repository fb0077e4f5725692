/* Active messages: sending requests, replies and forwarded requests, in as many records as they
 * need. */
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
    uint64_t origin;
    const void *arguments;
    const char *payload; /* what is left of it */
    size_t left;
};

/* What is left of a handler's message that has found no room. */
struct copy {
    struct outgoing out;
    size_t backlog; /* the bytes that it counts there */
    char body[];
};

static struct outgoing *outgoing_of(struct weft_sender *sender) {
    return WEFT_CONTAINER(sender, struct outgoing, sender);
}

/* Bytes between the next record's header and its payload. */
static size_t words_size(struct weft_am_header header) {
    size_t words = (size_t)header.has_origin + header.argument_count;
    return header.continues ? 0 : words * sizeof(uint64_t);
}

static void write_words(char *to, const struct outgoing *out) {
    if (out->header.has_origin) {
        memcpy(to, &out->origin, sizeof out->origin);
        to += sizeof out->origin;
    }
    weft_copy(to, out->arguments, out->header.argument_count * sizeof(uint64_t));
}

/* A target that computes keeps a copy of every record that has credit, so they stay modest. */
static size_t record_limit(const struct weft_endpoint *target) {
    return weft_min(weft_record_limit(target), 65536);
}

static bool send_records(struct weft_sender *sender) {
    struct outgoing *out = outgoing_of(sender);
    size_t limit = record_limit(out->target) - sizeof out->header;
    do {
        size_t words = words_size(out->header);
        size_t piece = weft_min(out->left, limit - words);
        char *record =
            weft_record_reserve(out->target, out->kind, sizeof out->header + words + piece);
        if (!record) return false;
        memcpy(record, &out->header, sizeof out->header);
        if (words > 0) write_words(record + sizeof out->header, out);
        weft_copy(record + sizeof out->header + words, out->payload, piece);
        weft_record_commit(out->target);
        out->header.continues = 1;
        out->left -= piece;
        if (out->left > 0) out->payload += piece;
    } while (out->left > 0);
    out->is_over = true;
    return true;
}

static inline weft_status prepare(const char *call, const struct weft_am_state *am,
                                  struct outgoing *out, unsigned id, size_t argument_count,
                                  unsigned stage, bool has_origin) {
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
        .has_origin = has_origin,
        .stage = stage % WEFT_AM_STAGES,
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

static weft_status check_target(const char *call, const struct weft_worker *worker, int target) {
    if (target >= 0 && target < worker->job.size) return WEFT_OK;
    return weft_fail(WEFT_ERR_RANK, "%s: no rank %d in a job of %d", call, target,
                     worker->job.size);
}

weft_status weft_am_send(int target, unsigned id, const uint64_t *arguments, size_t argument_count,
                         const void *payload, size_t payload_size) {
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    struct weft_worker *worker = weft_call_worker();
    struct weft_am_state *am = worker->am;
    status = check_target(__func__, worker, target);
    if (status == WEFT_OK && am->backlog.throttlers > 0) status = weft_am_await_unthrottled(worker);
    if (status != WEFT_OK) return weft_call_end(status);
    struct outgoing out = {.target = weft_endpoint_to(worker, target),
                           .kind = WEFT_KIND_REQUEST,
                           .arguments = arguments,
                           .payload = payload,
                           .left = payload_size};
    status = prepare(__func__, am, &out, id, argument_count, am->stage, false);
    if (status != WEFT_OK) return weft_call_end(status);
    am->sent[am->stage]++;
    if (!send_records(&out.sender)) status = send_rest_and_wait(&out);
    if (out.target->holds_sends && status == WEFT_OK)
        status = weft_endpoint_await_departure(out.target);
    return weft_call_end(status);
}

static void free_copy(struct weft_sender *sender) {
    struct copy *copy = WEFT_CONTAINER(sender, struct copy, out.sender);
    if (copy->backlog > 0) weft_am_backlog_remove(copy->out.target->worker, copy->backlog);
    free(copy);
}

static bool send_copy(struct weft_sender *sender) {
    if (!send_records(sender)) return false;
    free_copy(sender);
    return true;
}

static size_t copy_size(const struct outgoing *out) {
    return sizeof(struct copy) + out->header.argument_count * sizeof(uint64_t) + out->left;
}

/* A handler cannot wait, so the rest of its message is copied and leaves from progress. */
static weft_status send_rest_later(const struct outgoing *out, enum weft_lane lane) {
    if (out->target->loss) return weft_endpoint_failure(out->target);
    size_t arguments = out->header.argument_count * sizeof(uint64_t);
    struct copy *copy = weft_allocate_or_die(copy_size(out), "a handler's active message");
    weft_copy(copy->body, out->arguments, arguments);
    weft_copy(copy->body + arguments, out->payload, out->left);
    copy->out = *out;
    copy->out.arguments = copy->body;
    copy->out.payload = copy->body + arguments;
    copy->out.sender = (struct weft_sender){.resume = send_copy, .fail = free_copy};
    /* Replies need no bound of their own: no request runs while one to its source waits. */
    if (lane == WEFT_LANE_REQUEST) {
        copy->backlog = copy_size(out);
        weft_am_backlog_add(out->target->worker, copy->backlog, (int)out->origin);
    }
    weft_sender_start(out->target, lane, &copy->out.sender);
    return WEFT_OK;
}

/* A handler has the lock already, so a thread without it cannot be the message's handler. */
static bool is_handling(const struct weft_worker *worker, const weft_am *message) {
    return message && weft_worker_is_held(worker) && message == worker->am->running;
}

static weft_status check_unanswered(const struct weft_worker *worker, const weft_am *request) {
    if (!weft_worker_is_running(worker)) return weft_call_refuse("weft_am_reply");
    if (!is_handling(worker, request))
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
    struct weft_am_state *am = worker->am;
    struct weft_am_root root = am->running_root;
    struct outgoing out = {.target = weft_endpoint_to(worker, request->source),
                           .kind = WEFT_KIND_REPLY,
                           .origin = (uint64_t)root.origin,
                           .arguments = arguments,
                           .payload = payload,
                           .left = payload_size};
    status =
        prepare(__func__, am, &out, id, argument_count, root.stage, root.origin != request->source);
    if (status != WEFT_OK) return status;
    am->running_is_answered = true;
    am->sent[root.stage]++;
    return send_records(&out.sender) ? WEFT_OK : send_rest_later(&out, WEFT_LANE_REPLY);
}

static weft_status forward(const char *call, struct outgoing *out) {
    /* A request cannot be refused once a part of it has left. */
    bool is_one_record =
        sizeof out->header + words_size(out->header) + out->left <= record_limit(out->target);
    if (is_one_record && send_records(&out->sender)) return WEFT_OK;
    weft_status status = weft_am_backlog_check(call, out->target, copy_size(out));
    if (status != WEFT_OK || (!is_one_record && send_records(&out->sender))) return status;
    return send_rest_later(out, WEFT_LANE_REQUEST);
}

weft_status weft_am_forward(const weft_am *cause, int target, unsigned id,
                            const uint64_t *arguments, size_t argument_count, const void *payload,
                            size_t payload_size) {
    struct weft_worker *worker = weft_call_worker();
    if (!weft_worker_is_running(worker)) return weft_call_refuse(__func__);
    if (!is_handling(worker, cause))
        return weft_fail(WEFT_ERR_STATE, "weft_am_forward: only the message's handler may forward");
    weft_status status = check_target(__func__, worker, target);
    if (status != WEFT_OK) return status;
    struct weft_am_state *am = worker->am;
    struct weft_am_root root = am->running_root;
    /* The target has no number for a process outside the job. */
    if (root.origin >= worker->job.size) root.origin = worker->job.rank;
    struct outgoing out = {.target = weft_endpoint_to(worker, target),
                           .kind = WEFT_KIND_REQUEST,
                           .origin = (uint64_t)root.origin,
                           .arguments = arguments,
                           .payload = payload,
                           .left = payload_size};
    status = prepare(__func__, am, &out, id, argument_count, root.stage,
                     root.origin != worker->job.rank);
    if (status == WEFT_OK) status = forward(__func__, &out);
    if (status == WEFT_OK) am->sent[root.stage]++;
    return status;
}
