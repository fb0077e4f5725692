/* Cutting an operation of any shape into pieces that fit fragments. */
#include "base/allocate.h"
#include "rma/access/methods.h"

/* The bytes of the operations that begin and end a group. */
enum { BRACKETS = 2 * (sizeof(struct weft_op_header) + sizeof(uint64_t)) };

struct stream {
    const struct weft_operation *operation;
    struct weft_channel *channel;
    struct weft_op_header kind;
    struct weft_cursor at_target;
    struct weft_cursor at_source;
    struct weft_scatter *scatter;
    struct weft_group *group;
    size_t done;
};

static bool gives(const struct stream *stream) {
    return stream->kind.code != WEFT_CODE_CHECK && weft_operation_gives(stream->operation);
}

/* How many of the operation's bytes the fragment can take. */
static size_t room_in(const struct stream *stream, const struct weft_fragment *fragment) {
    size_t room = UINT16_MAX; /* an operation counts its blocks and their bytes in 16 bits */
    size_t overhead = WEFT_OPERATION_OVERHEAD + (stream->group ? BRACKETS : 0);
    if (gives(stream)) room = weft_min(room, weft_fragment_room(fragment) - overhead);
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

static void add_bracket(struct weft_fragment *fragment, enum weft_code code, uint64_t group) {
    weft_fragment_add(fragment, (struct weft_op_header){.code = (uint8_t)code, .block = 1}, group,
                      0);
    fragment->operations--; /* it is none of the program's */
}

void weft_stream_end_group(struct weft_channel *channel, const struct weft_group *group) {
    assert(channel->open && channel->open->sequence == group->begun_in);
    add_bracket(channel->open, WEFT_CODE_END, group->number);
}

/* A piece that would fill a fragment need not be copied into one first. The last piece is, since
 * a flag may yet join it. */
static bool send_unbuffered(struct stream *stream) {
    const struct weft_operation *operation = stream->operation;
    struct weft_channel *channel = stream->channel;
    size_t bytes = weft_min(channel->largest_fragment, UINT16_MAX) - WEFT_OPERATION_OVERHEAD;
    if (operation->bytes - stream->done <= bytes || stream->group || !gives(stream) ||
        weft_code_fetches(stream->kind.code) || !operation->at_source.contiguous ||
        !operation->at_target.contiguous)
        return false;
    struct weft_op_header kind = stream->kind;
    kind.block = (uint16_t)(bytes - bytes % (8 * operation->width));
    if (kind.block == 0) return false;
    /* A frame that is larger than a block can be takes several. */
    size_t blocks = weft_max(1, weft_record_limit(channel->endpoint) / (UINT16_MAX + 1));
    kind.count = (uint16_t)weft_min(blocks, (operation->bytes - stream->done - 1) / kind.block);
    weft_channel_close(channel);
    int64_t done = (int64_t)stream->done;
    if (!weft_channel_send_blocks(channel, kind,
                                  operation->offset + (uint64_t)(operation->at_target.start + done),
                                  weft_at(operation->source, operation->at_source.start + done)))
        return false;
    stream->done += (size_t)kind.count * kind.block;
    return true;
}

/* Returns false if the target is lost. */
static bool add_piece(struct stream *stream) {
    const struct weft_operation *operation = stream->operation;
    size_t left = operation->bytes - stream->done;
    if (left > WEFT_SMALL_FRAGMENT && send_unbuffered(stream)) return true;
    struct weft_fragment *fragment = weft_channel_fragment(
        stream->channel, gives(stream) ? left + (stream->group ? BRACKETS : 0) : 0);
    if (!fragment) return false;
    size_t room = room_in(stream, fragment);
    if (room < left && room < WEFT_UNCUT_BYTES && fragment->operations > 0) {
        weft_channel_close(stream->channel);
        return true;
    }
    /* Nothing else joins a fragment between two pieces: a stream waits only after closing one. */
    if (stream->group && stream->group->begun_in != fragment->sequence) {
        add_bracket(fragment, WEFT_CODE_BEGIN, stream->group->number);
        stream->group->begun_in = fragment->sequence;
    }
    struct weft_run run = {.offset = operation->at_target.start + (int64_t)stream->done,
                           .block = weft_min(left, room),
                           .count = 1};
    if (!operation->at_target.contiguous) weft_cursor_take(&stream->at_target, run.block, &run);
    size_t bytes = run.block * run.count;
    char *payload = weft_fragment_add_run(fragment, stream->kind,
                                          operation->offset + (uint64_t)run.offset, &run);
    if (gives(stream)) add_payload(stream, payload, bytes);
    if (stream->scatter) {
        weft_fragment_add_destination(fragment, stream->scatter, bytes, true);
    } else if (weft_code_fetches(stream->kind.code)) {
        int64_t next = operation->at_result.start + (int64_t)stream->done;
        weft_fragment_add_destination(fragment, weft_at(operation->result, next), bytes, false);
    }
    stream->done += bytes;
    return true;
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

weft_status weft_stream(struct weft_channel *channel, const struct weft_operation *operation,
                        enum weft_code code, struct weft_group *group) {
    assert(operation->bytes > 0 && channel->target->place);
    struct stream stream; /* its cursors are large, and started only if needed */
    stream.operation = operation;
    stream.channel = channel;
    stream.kind = (struct weft_op_header){.code = (uint8_t)code};
    if (code != WEFT_CODE_CHECK) {
        stream.kind.type = (uint8_t)operation->type;
        stream.kind.op = (uint8_t)operation->op;
    }
    stream.group = group;
    stream.done = 0;
    bool scatters = weft_code_fetches(code) && !operation->at_result.contiguous;
    stream.scatter = scatters ? new_scatter(operation) : NULL;
    if (!operation->at_target.contiguous)
        weft_side_start(&stream.at_target, operation, &operation->at_target);
    if (gives(&stream) && !operation->at_source.contiguous)
        weft_side_start(&stream.at_source, operation, &operation->at_source);
    channel->streams++;
    while (stream.done < operation->bytes && add_piece(&stream)) continue;
    channel->streams--;
    if (stream.done == operation->bytes) return WEFT_OK;
    if (scatters) weft_scatter_take(stream.scatter, NULL, operation->bytes - stream.done);
    return weft_endpoint_failure(channel->endpoint);
}
