#include "rma/access/order.h"

#include "rma/access/methods.h"

/* A channel that has had no transfer yet does not read back a fragment with more operations. */
enum { FEW_OPERATIONS = 32 };

static struct weft_ordered_channel *ordered_of(struct weft_channel *channel) {
    return WEFT_CONTAINER(channel, struct weft_ordered_channel, channel);
}

static uint64_t gap_between(struct weft_region first, struct weft_region second) {
    uint64_t start = weft_max(first.start, second.start), end = weft_min(first.end, second.end);
    return start > end ? start - end : 0;
}

static void add_range(struct weft_range_set *set, struct weft_region range) {
    unsigned nearest = 0;
    uint64_t least = UINT64_MAX;
    for (unsigned i = 0; i < set->count && least > 0; i++) {
        uint64_t gap = gap_between(set->ranges[i], range);
        if (gap < least) nearest = i;
        least = weft_min(least, gap);
    }
    if (least > 0 && set->count < WEFT_FOOTPRINT_RANGES) {
        set->ranges[set->count++] = range;
        return;
    }
    struct weft_region *grown = &set->ranges[nearest];
    grown->start = weft_min(grown->start, range.start);
    grown->end = weft_max(grown->end, range.end);
}

static bool overlaps(const struct weft_range_set *set, struct weft_region range) {
    for (unsigned i = 0; i < set->count; i++)
        if (weft_regions_overlap(set->ranges[i], range)) return true;
    return false;
}

bool weft_footprint_conflicts(const struct weft_footprint *footprint, struct weft_region range,
                              bool writes) {
    return overlaps(&footprint->written, range) || (writes && overlaps(&footprint->read, range));
}

static bool op_writes(struct weft_op_header header) {
    return header.code != WEFT_CODE_GET && header.op != WEFT_NO_OP;
}

/* A strided operation counts as one range, with its gaps. */
static size_t range_count(struct weft_op_header header) {
    return header.strided ? 1 : header.count;
}

static struct weft_region range_at(const struct weft_packed_op *op, size_t index) {
    uint64_t first = weft_op_offset(op, index);
    uint64_t last = op->header.strided ? weft_op_offset(op, op->header.count - 1U) : first;
    return (struct weft_region){weft_min(first, last), weft_max(first, last) + op->header.block};
}

void weft_footprint_add(struct weft_footprint *footprint, const struct weft_fragment *fragment) {
    struct weft_packed_op op;
    for (const void *next = fragment->buffer; weft_op_read(&next, fragment->end, &op);)
        for (size_t i = 0; i < range_count(op.header); i++)
            add_range(op_writes(op.header) ? &footprint->written : &footprint->read,
                      range_at(&op, i));
}

/* The footprint of the unanswered fragments, of which this one is now the latest. */
static struct weft_footprint *unanswered_through(struct weft_channel *channel, uint64_t sequence) {
    struct weft_ordered_channel *ordered = ordered_of(channel);
    struct weft_footprint *footprint = &ordered->unanswered;
    if (ordered->unanswered_through <= channel->answered)
        footprint->read.count = footprint->written.count = 0;
    ordered->unanswered_through = sequence;
    return footprint;
}

void weft_order_note_unanswered(struct weft_channel *channel,
                                const struct weft_fragment *fragment) {
    if (channel->window->is_unordered) return;
    struct weft_footprint *footprint = unanswered_through(channel, fragment->sequence);
    if (ordered_of(channel)->has_had_transfers || fragment->operations <= FEW_OPERATIONS) {
        weft_footprint_add(footprint, fragment);
    } else {
        add_range(&footprint->written, (struct weft_region){0, UINT64_MAX});
    }
}

void weft_order_note_written(struct weft_channel *channel, struct weft_region range) {
    add_range(&unanswered_through(channel, channel->opened)->written, range);
}

static bool fragment_conflicts(const struct weft_fragment *fragment, struct weft_region range,
                               bool writes) {
    struct weft_packed_op op;
    for (const void *next = fragment->buffer; weft_op_read(&next, fragment->end, &op);)
        for (size_t i = 0; (writes || op_writes(op.header)) && i < range_count(op.header); i++)
            if (weft_regions_overlap(range_at(&op, i), range)) return true;
    return false;
}

static bool list_conflicts(const struct weft_list *fragments, struct weft_region range,
                           bool writes) {
    for (struct weft_link *link = fragments->first; link; link = link->next)
        if (fragment_conflicts(weft_fragment_of(link), range, writes)) return true;
    return false;
}

static bool channel_conflicts(struct weft_channel *channel, struct weft_region range, bool writes) {
    const struct weft_ordered_channel *ordered = ordered_of(channel);
    if (channel->window->is_unordered || channel->answered == channel->opened) return false;
    return (ordered->unanswered_through > channel->answered &&
            weft_footprint_conflicts(&ordered->unanswered, range, writes)) ||
           (channel->open && fragment_conflicts(channel->open, range, writes)) ||
           list_conflicts(&channel->waiting, range, writes) ||
           list_conflicts(&channel->in_flight, range, writes);
}

/* A target answers only once it has all that came before the last fence. Neighbours have it. */
static weft_status await_last_fence(struct weft_channel *channel) {
    struct weft_fences *fences = &channel->window->fences;
    if (channel->target->guard) return WEFT_OK;
    fences->has_made_transfers |= weft_access_of(channel->window) == WEFT_ACCESS_FENCE;
    if (!fences->flags_for || fences->flags_for[channel->rank] == 0) return WEFT_OK;
    weft_channel_close_with(channel, WEFT_FLAG_ANSWER);
    weft_status status = weft_channel_await(channel, channel->opened);
    fences->flags_for[channel->rank] = 0;
    return status;
}

weft_status weft_order_await_fragments(struct weft_channel *channel, struct weft_region range,
                                       bool writes) {
    ordered_of(channel)->has_had_transfers = true;
    weft_status status = weft_channel_await_open(channel);
    if (status == WEFT_OK) status = await_last_fence(channel);
    /* One round trip, after which a stream of transfers runs freely. Sending this operation in
     * fragments instead would make the next one on the same bytes conflict in its turn. */
    while (status == WEFT_OK && channel_conflicts(channel, range, writes))
        status = weft_fragments_flush(channel, false);
    return status;
}
