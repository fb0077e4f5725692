/* The method of dynamic windows: fragments, to a target that alone knows what is attached.
 *
 * An operation that is partly outside attached memory must change nothing, although it may span
 * many fragments. So it travels as a numbered group: first all of its addresses, as checks, and
 * then its data, without a wait in between. A target that refuses a check skips the rest of the
 * group (refuse.c), and says so ahead of its answer. */
#include "rma/access/methods.h"

static struct weft_group new_group(struct weft_channel *channel, bool fetches) {
    return (struct weft_group){.number = 2 * ++channel->groups + fetches};
}

/* The target checks each block before it applies it, which suffices for an operation of one. */
static bool is_one_block(const struct weft_operation *operation) {
    return operation->at_target.contiguous && operation->bytes <= WEFT_UNCUT_BYTES;
}

weft_status weft_dynamic_issue(const struct weft_operation *operation) {
    struct weft_channel *channel = weft_channel_of(operation);
    struct weft_list *issuing = &channel->issuing;
    struct weft_group group = new_group(channel, weft_code_fetches(operation->code));
    if (operation->request) weft_list_append(issuing, &group.link);
    weft_status status = WEFT_OK;
    if (!is_one_block(operation)) status = weft_stream(channel, operation, WEFT_CODE_CHECK, &group);
    if (status == WEFT_OK) status = weft_stream(channel, operation, operation->code, &group);
    if (operation->request) weft_list_remove(issuing, &group.link);
    if (status != WEFT_OK) return status;
    weft_stream_end_group(channel, &group);
    if (operation->request) weft_channel_finish_on_answer(channel, operation->request, &group);
    return WEFT_OK;
}

/* One group, so that neither half happens without the other. */
weft_status weft_dynamic_put_signal(const struct weft_operation *put,
                                    const struct weft_operation *signal) {
    struct weft_channel *channel = weft_channel_of(put);
    struct weft_group group = new_group(channel, false);
    weft_status status = weft_stream(channel, signal, WEFT_CODE_CHECK, &group);
    if (status == WEFT_OK && put->bytes > 0)
        status = weft_stream(channel, put, WEFT_CODE_CHECK, &group);
    if (status == WEFT_OK && put->bytes > 0)
        status = weft_stream(channel, put, WEFT_CODE_PUT, &group);
    if (status == WEFT_OK) status = weft_stream(channel, signal, WEFT_CODE_SIGNAL, &group);
    if (status != WEFT_OK) return status;
    weft_stream_end_group(channel, &group);
    return weft_channel_send_now(channel);
}

static void note_refusal(struct weft_channel *channel, const struct weft_refusal *refusal) {
    struct weft_region refused = {refusal->address, refusal->address + refusal->bytes};
    for (struct weft_link *link = channel->issuing.first; link; link = link->next) {
        struct weft_group *group = WEFT_CONTAINER(link, struct weft_group, link);
        if (group->number != refusal->group) continue;
        group->refused = refused;
        return;
    }
    bool fetches = refusal->group % 2 || refusal->result_bytes > 0;
    weft_channel_note_refusal(channel, refusal->group, fetches, refused);
}

enum weft_verdict weft_refusal_received(struct weft_endpoint *source, const void *data,
                                        size_t size) {
    const struct weft_refusal *refusal = data;
    if (size != sizeof *refusal) return WEFT_MALFORMED;
    struct weft_channel *channel = weft_channel_awaiting(source, refusal->window, refusal->target);
    if (!channel || channel->window->kind != WEFT_WINDOW_DYNAMIC) return WEFT_MALFORMED;
    struct weft_fragment *fragment = weft_fragment_of(channel->in_flight.first);
    if ((uint64_t)refusal->result_start + refusal->result_bytes > fragment->fetched_bytes)
        return WEFT_MALFORMED;
    weft_fragment_skip_results(fragment, refusal->result_start, refusal->result_bytes);
    if (refusal->bytes > 0) note_refusal(channel, refusal);
    return WEFT_HANDLED;
}

const struct weft_method weft_dynamic_method = {
    .channel_size = sizeof(struct weft_channel),
    .packs_small_operations = true,
    .common_flags = WEFT_FLAG_ANSWER, /* until then, a refusal may still come */
    .put = weft_dynamic_issue,
    .get = weft_dynamic_issue,
    .accumulate = weft_dynamic_issue,
    .put_signal = weft_dynamic_put_signal,
    .start_flush = weft_fragments_start_flush,
    .flush = weft_fragments_flush,
};
