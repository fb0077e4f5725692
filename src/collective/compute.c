#include "collective/compute.h"

#include "collective/node/traffic.h"

enum {
    BATCH = 16384, /* of items with gaps, for the program's function */
    SLACK = 64     /* keeps items aligned, and covers padding that the function may write */
};

/* An array of a few items as their layout has them. */
struct batch {
    size_t count;
    int64_t low; /* the offset at which its memory begins */
    size_t bytes;
};

static struct batch batch_of(const struct weft_arguments *arguments) {
    const weft_layout *layout = arguments->call->input_blocks.layout;
    weft_layout_info item =
        layout ? layout->info : (weft_layout_info){1, .extent = 1, .data_extent = 1};
    size_t step = weft_max(item.size, (size_t)(item.extent < 0 ? -item.extent : item.extent));
    size_t count = weft_min(weft_max(BATCH / step, 1), arguments->bytes / item.size);
    int64_t reach = (int64_t)(count - 1) * item.extent;
    int64_t low = (item.data_offset + (reach < 0 ? reach : 0)) & -(int64_t)SLACK;
    int64_t high = item.data_offset + item.data_extent + (reach > 0 ? reach : 0);
    return (struct batch){count, low, weft_round_up((size_t)(high - low) + SLACK, SLACK)};
}

size_t weft_combiner_room(const struct weft_arguments *arguments) {
    return 2 * batch_of(arguments).bytes;
}

static void combine_in_batches(const struct weft_plan *plan, char *to, const char *left,
                               const char *right, size_t bytes) {
    const weft_collective *call = plan->arguments->call;
    const weft_layout *layout = call->input_blocks.layout;
    struct batch batch = batch_of(plan->arguments);
    size_t unit = plan->arguments->unit;
    char *later = weft_at(plan->combiner_room, -batch.low);
    for (size_t done = 0; done < bytes; done += batch.count * unit) {
        size_t count = weft_min((bytes - done) / unit, batch.count);
        char *earlier = weft_at(later, (int64_t)batch.bytes);
        if (layout && !layout->info.contiguous) {
            weft_unpack(left + done, earlier, count, layout);
        } else {
            earlier = weft_at(left + done, layout ? -layout->info.data_offset : 0);
        }
        weft_unpack(right + done, later, count, layout);
        call->combine(earlier, later, count, call->context);
        weft_pack(later, count, layout, to + done);
    }
}

void weft_combine(const struct weft_plan *plan, char *to, const char *left, const char *right,
                  size_t bytes) {
    const struct weft_arguments *arguments = plan->arguments;
    const weft_collective *call = arguments->call;
    const weft_layout *layout = call->input_blocks.layout;
    if (!weft_is_reduction(call->kind)) {
        /* Any other collective combines only in a survey, to find its largest values. */
        weft_kernels[WEFT_UINT64][WEFT_MAX](to, left, right, bytes / sizeof(uint64_t));
    } else if (!call->combine) {
        arguments->kernel(to, left, right, bytes / arguments->unit);
    } else if (to == left || (layout && !layout->info.contiguous)) {
        combine_in_batches(plan, to, left, right, bytes);
    } else {
        int64_t shift = layout ? -layout->info.data_offset : 0;
        if (to != right) weft_copy_from_post(to, right, bytes);
        call->combine(weft_at(left, shift), weft_at(to, shift), bytes / arguments->unit,
                      call->context);
    }
}

static void start_cursor(struct weft_cursor *cursor, const struct weft_plan *plan,
                         const struct weft_step *step) {
    const weft_layout *layout = step->items.layout;
    weft_cursor_start(cursor, layout, layout ? step->items.count : step->bytes,
                      weft_grain_of(plan->arguments->call));
}

bool weft_rearrange(const struct weft_plan *plan, const struct weft_step *step) {
    char *to = step->to.address;
    const char *from = step->from.address;
    if (step->kind == WEFT_STEP_COPY_STRIDED) {
        weft_copy_blocks(to, step->blocks.to_stride, from, step->blocks.from_stride, step->bytes,
                         step->blocks.count);
        return true;
    }
    struct weft_cursor cursor;
    start_cursor(&cursor, plan, step);
    uint64_t length = step->bytes;
    size_t head = step->items.has_length ? sizeof length : 0;
    if (step->kind == WEFT_STEP_PACK) {
        weft_copy(to, &length, head);
        weft_cursor_pack(&cursor, from, to + head, length);
        return true;
    }
    weft_copy(&length, from, head);
    weft_cursor_unpack(&cursor, to, from + head, weft_min(length, step->bytes));
    return length <= step->bytes;
}
