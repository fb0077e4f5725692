/* Active messages: sending requests and replies, in as many records as they need. */
#include "am/internal.h"
#include "base/error.h"
#include "dispatch/dispatch.h"
#include "dispatch/engine.h"
#include "dispatch/internal.h"
#include "dispatch/progress.h"

#include <stdio.h>
#include <stdlib.h>

struct outgoing {
    struct weft_sender sender;
    int target;
    unsigned kind;
    struct weft_am_header header;
    const void *arguments;
    const char *payload; /* what is left of it */
    size_t left;
    bool finished;
};

static uint64_t messages_sent;

uint64_t weft_active_sent(void) { return messages_sent; }

static bool send_records(struct weft_sender *sender) {
    struct outgoing *out = WEFT_CONTAINER(sender, struct outgoing, sender);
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
        weft_record_commit();
        out->header.continues = 1;
        out->left -= piece;
        if (out->left > 0) out->payload += piece;
    } while (out->left > 0);
    out->finished = true;
    return true;
}

static weft_status prepare(const char *call, struct outgoing *out, unsigned id,
                           size_t argument_count) {
    if (id >= WEFT_AM_HANDLERS || !weft_am_entries[id].handler)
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
    out->kind += weft_am_entries[id].any_thread; /* each kind is followed by its urgent form */
    out->sender.resume = send_records;
    return WEFT_OK;
}

static bool is_sent(void *context) { return ((const struct outgoing *)context)->finished; }

static void describe(void *context, char *text, size_t size) {
    const struct outgoing *out = context;
    snprintf(text, size, "rank %d to run earlier active messages, so that one for handler %u fits",
             out->target, (unsigned)out->header.handler);
}

weft_status weft_am_send(int target, unsigned id, const uint64_t *arguments, size_t argument_count,
                         const void *payload, size_t payload_size) {
    weft_status status = weft_call_begin("weft_am_send");
    if (status != WEFT_OK) return status;
    if (target < 0 || target >= weft_job.size)
        return weft_call_end(weft_fail(WEFT_ERR_RANK, "weft_am_send: no rank %d in a job of %d",
                                       target, weft_job.size));
    struct outgoing out = {.target = target,
                           .kind = WEFT_KIND_REQUEST,
                           .arguments = arguments,
                           .payload = payload,
                           .left = payload_size};
    status = prepare("weft_am_send", &out, id, argument_count);
    if (status != WEFT_OK) return weft_call_end(status);
    messages_sent++;
    if (!send_records(&out.sender)) {
        weft_sender_start(target, WEFT_LANE_REQUEST, &out.sender);
        weft_await(&(struct weft_waiter){is_sent, describe, &out, &out.target});
    }
    return weft_call_end(WEFT_OK);
}

static bool send_copied_records(struct weft_sender *sender) {
    if (!send_records(sender)) return false;
    free(WEFT_CONTAINER(sender, struct outgoing, sender));
    return true;
}

/* A handler cannot wait, so the rest of its reply leaves from progress. */
static void send_rest_later(const struct outgoing *out) {
    size_t arguments = out->header.argument_count * sizeof(uint64_t);
    struct outgoing *copy =
        weft_allocate_or_die(sizeof *copy + arguments + out->left, "an active message's reply");
    char *body = (char *)(copy + 1);
    weft_copy(body, out->arguments, arguments);
    weft_copy(body + arguments, out->payload, out->left);
    *copy = *out;
    copy->arguments = body;
    copy->payload = body + arguments;
    copy->sender.resume = send_copied_records;
    weft_sender_start(copy->target, WEFT_LANE_REPLY, &copy->sender);
}

weft_status weft_am_reply(const weft_am *request, unsigned id, const uint64_t *arguments,
                          size_t argument_count, const void *payload, size_t payload_size) {
    if (!weft_engine_running()) return weft_engine_refuse("weft_am_reply");
    weft_engine_enter();
    weft_status status = weft_am_check_unanswered(request);
    if (status != WEFT_OK) return weft_call_end(status);
    struct outgoing out = {.target = request->source,
                           .kind = WEFT_KIND_REPLY,
                           .arguments = arguments,
                           .payload = payload,
                           .left = payload_size};
    status = prepare("weft_am_reply", &out, id, argument_count);
    if (status != WEFT_OK) return weft_call_end(status);
    weft_am_mark_answered();
    messages_sent++;
    if (!send_records(&out.sender)) send_rest_later(&out);
    return weft_call_end(WEFT_OK);
}
