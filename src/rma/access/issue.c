/* Cutting an operation of any shape into pieces that fit fragments. When this returns, the source
 * has been copied and the target's layout is no longer needed. */
#include "base/allocate.h"
#include "rma/access/channel.h"
#include "rma/access/operation.h"
#include "rma/epoch/epoch.h"

struct stream {
    const struct weft_operation *operation;
    struct weft_channel *channel;
    struct weft_op_header kind;
    struct weft_cursor at_target;
    struct weft_cursor at_source;
    struct weft_scatter *scatter;
    size_t done;
};

static bool gives(const struct stream *stream) {
    return stream->kind.code != WEFT_CODE_CHECK && weft_operation_gives(stream->operation);
}

/* How many of the operation's bytes the fragment can take. */
static size_t room_in(const struct stream *stream, const struct weft_fragment *fragment) {
    size_t room = UINT16_MAX;
    if (gives(stream)) room = weft_fragment_room(fragment) - WEFT_OPERATION_OVERHEAD;
    if (weft_code_fetches(stream->kind.code)) room = weft_min(room, fragment->answer_room);
    return room - room % stream->operation->width;
}

static void add_payload(struct stream *stream, char *payload, size_t bytes) {
    const struct weft_operation *operation = stream->operation;
    if (operation->code == WEFT_CODE_SWAP) {
        memcpy(payload, operation->source, 2 * bytes);
    } else if (operation->at_source.contiguous) {
        int64_t next = operation->at_source.start + (int64_t)stream->done;
        weft_copy(payload, weft_at(operation->source, next), bytes);
    } else {
        weft_cursor_pack(&stream->at_source, operation->source, payload, bytes);
    }
}

static void add_piece(struct stream *stream) {
    const struct weft_operation *operation = stream->operation;
    size_t left = operation->bytes - stream->done;
    struct weft_fragment *fragment =
        weft_channel_fragment(stream->channel, gives(stream) ? left : 0);
    size_t room = room_in(stream, fragment);
    if (room < left && room < WEFT_UNCUT_BYTES && fragment->operations > 0) {
        weft_channel_close(stream->channel);
        return;
    }
    struct weft_run run;
    weft_cursor_take(&stream->at_target, weft_min(left, room), &run);
    size_t bytes = run.block * run.count;
    char *payload = weft_fragment_add_run(fragment, stream->kind,
                                          operation->offset + (uint64_t)run.offset, &run);
    if (gives(stream)) add_payload(stream, payload, bytes);
    if (stream->scatter) {
        weft_fragment_expect(fragment, stream->scatter, bytes, true);
    } else if (weft_code_fetches(stream->kind.code)) {
        int64_t next = operation->at_result.start + (int64_t)stream->done;
        weft_fragment_expect(fragment, weft_at(operation->result, next), bytes, false);
    }
    stream->done += bytes;
}

static struct weft_scatter *new_scatter(const struct weft_operation *operation) {
    struct weft_scatter *scatter = weft_allocate_or_die(sizeof *scatter, "a result's layout");
    scatter->layout = operation->at_result.shape.layout;
    scatter->base = operation->result;
    scatter->left = operation->bytes;
    weft_layout_retain(scatter->layout);
    weft_side_start(&scatter->cursor, operation, &operation->at_result);
    return scatter;
}

static void stream_as(const struct weft_operation *operation, struct weft_op_header kind) {
    struct stream stream; /* its cursors are large, and started only if needed */
    stream.operation = operation;
    stream.channel = weft_channel(operation->window, operation->rank);
    stream.kind = kind;
    stream.done = 0;
    bool scatters = weft_code_fetches(kind.code) && !operation->at_result.contiguous;
    stream.scatter = scatters ? new_scatter(operation) : NULL;
    weft_side_start(&stream.at_target, operation, &operation->at_target);
    if (gives(&stream) && !operation->at_source.contiguous)
        weft_side_start(&stream.at_source, operation, &operation->at_source);
    stream.channel->streams++;
    while (stream.done < operation->bytes) add_piece(&stream);
    stream.channel->streams--;
}

static bool transfer_directly(const struct weft_operation *operation) {
    bool is_put = operation->code == WEFT_CODE_PUT;
    const struct weft_side *side = is_put ? &operation->at_source : &operation->at_result;
    if ((!is_put && operation->code != WEFT_CODE_GET) || !side->contiguous ||
        !operation->at_target.contiguous)
        return false;
    return weft_channel_transfer(
        weft_channel(operation->window, operation->rank), is_put,
        weft_at(is_put ? operation->source : operation->result, side->start),
        operation->offset + (uint64_t)operation->at_target.start, operation->bytes);
}

void weft_operation_issue(const struct weft_operation *operation) {
    if (transfer_directly(operation)) return;
    stream_as(operation, (struct weft_op_header){.code = (uint8_t)operation->code,
                                                 .type = (uint8_t)operation->type,
                                                 .op = (uint8_t)operation->op});
}

weft_status weft_operation_probe(const struct weft_operation *operation) {
    weft_epoch_touch(operation->window, operation->rank, 0);
    struct weft_channel *channel = weft_channel(operation->window, operation->rank);
    stream_as(operation, (struct weft_op_header){.code = WEFT_CODE_CHECK});
    weft_channel_await(channel, weft_channel_start_flush(channel));
    return weft_channel_take_error(operation->call, channel);
}
