#include "collective/staging.h"

static struct weft_given_block block_at(const weft_collective *call, const void *data, size_t count,
                                        const weft_layout *layout) {
    size_t bytes = count * weft_packed_size(call, layout);
    if (!layout || bytes == 0) return weft_bytes_at(data, bytes);
    if (layout->info.contiguous)
        return weft_bytes_at(weft_at(data, layout->info.data_offset), bytes);
    return (struct weft_given_block){(char *)data, bytes, layout, count};
}

static int64_t reach_of(size_t count, const weft_layout *layout) {
    return (int64_t)(count * (uint64_t)(layout ? layout->info.extent : 1));
}

static const struct weft_given_block *list_blocks(struct weft_plan *plan, const void *data,
                                                  const weft_blocks *blocks, int count) {
    struct weft_given_block *list = weft_plan_scratch(plan, (size_t)count * sizeof *list);
    const char *next = data;
    for (int i = 0; list && i < count; i++) {
        size_t items = blocks->counts ? blocks->counts[i] : blocks->count;
        const weft_layout *layout = blocks->layouts ? blocks->layouts[i] : blocks->layout;
        if (blocks->offsets) next = weft_at(data, blocks->offsets[i]);
        list[i] = block_at(plan->arguments->call, next, items, layout);
        next = weft_at(next, reach_of(items, layout));
    }
    return list;
}

static struct weft_given_buffer buffer_of(struct weft_plan *plan, const void *data,
                                          const weft_blocks *blocks, struct weft_usage usage) {
    struct weft_given_buffer buffer = {.count = usage.blocks};
    if (usage.blocks == 0) return buffer;
    if (usage.several && (blocks->counts || blocks->offsets || blocks->layouts)) {
        buffer.list = list_blocks(plan, data, blocks, usage.blocks);
        return buffer;
    }
    buffer.first = block_at(plan->arguments->call, data, blocks->count, blocks->layout);
    if (usage.several) buffer.stride = reach_of(blocks->count, blocks->layout);
    return buffer;
}

static struct weft_given_buffer own_block_of(const struct weft_plan *plan,
                                             struct weft_given_buffer blocks) {
    return (struct weft_given_buffer){1, .first =
                                             weft_buffer_block(&blocks, plan->site.rank_map->rank)};
}

static struct weft_given_buffer given_input(struct weft_plan *plan) {
    const weft_collective *call = plan->arguments->call;
    return buffer_of(plan, call->input, &call->input_blocks, plan->arguments->input);
}

static struct weft_given_buffer given_output(struct weft_plan *plan) {
    const weft_collective *call = plan->arguments->call;
    if (!weft_is_reduction(call->kind))
        return buffer_of(plan, call->output, &call->output_blocks, plan->arguments->output);
    weft_blocks result = call->input_blocks;
    int rank = plan->site.rank_map->rank, second = call->second_group;
    if (plan->arguments->input.several && result.counts)
        result.count = result.counts[rank - (rank < second ? 0 : second)];
    return buffer_of(plan, call->output, &result, plan->arguments->output);
}

struct weft_given_buffer weft_input_buffer(struct weft_plan *plan) {
    const struct weft_arguments *arguments = plan->arguments;
    const weft_collective *call = arguments->call;
    if (arguments->input.blocks > 0 || !(call->flags & WEFT_IN_PLACE) ||
        !arguments->output.several || call->kind == WEFT_EXCHANGE)
        return given_input(plan);
    struct weft_given_buffer output = given_output(plan);
    return call->kind == WEFT_ALLTOALL ? output : own_block_of(plan, output);
}

struct weft_given_buffer weft_output_buffer(struct weft_plan *plan) {
    const struct weft_arguments *arguments = plan->arguments;
    bool stays = arguments->call->kind == WEFT_SCATTER && arguments->call->flags & WEFT_IN_PLACE &&
                 arguments->output.blocks == 0;
    return stays ? own_block_of(plan, given_input(plan)) : given_output(plan);
}

size_t weft_largest_block(const struct weft_given_buffer *buffer) {
    size_t largest = buffer->first.bytes;
    for (int i = 0; buffer->list && i < buffer->count; i++)
        largest = weft_max(largest, buffer->list[i].bytes);
    return largest;
}

static void convert(struct weft_plan *plan, enum weft_step_kind kind, const char *packed,
                    struct weft_given_block block, bool has_length) {
    struct weft_place ends[2] = {weft_private(packed), weft_private(block.data)};
    struct weft_place to = ends[kind == WEFT_STEP_UNPACK], from = ends[kind == WEFT_STEP_PACK];
    if (!has_length && (!block.layout || block.bytes == 0)) {
        weft_plan_move(plan, to, from, block.bytes);
        return;
    }
    *weft_plan_add(plan, kind) =
        (struct weft_step){kind, .bytes = block.bytes, .to = to, .from = from,
                           .items = {block.layout, block.count, has_length}};
}

void weft_plan_pack(struct weft_plan *plan, char *packed, struct weft_given_block block,
                    bool has_length) {
    convert(plan, WEFT_STEP_PACK, packed, block, has_length);
}

void weft_plan_unpack(struct weft_plan *plan, struct weft_given_block block, const char *packed,
                      size_t bytes, bool has_length) {
    if (!has_length) {
        plan->truncates |= bytes > block.bytes;
        block.bytes = weft_min(block.bytes, bytes);
    }
    convert(plan, WEFT_STEP_UNPACK, packed, block, has_length);
}

void weft_plan_copy_block(struct weft_plan *plan, struct weft_given_block to,
                          struct weft_given_block from) {
    if (to.data == from.data && to.layout == from.layout && from.bytes <= to.bytes) return;
    if (!to.layout && from.bytes <= to.bytes) {
        weft_plan_pack(plan, to.data, from, false);
    } else {
        weft_plan_unpack(plan, to, weft_stage_input(plan, from), from.bytes, false);
    }
}

const char *weft_stage_input(struct weft_plan *plan, struct weft_given_block block) {
    char *packed = weft_stage_output(plan, block);
    weft_plan_pack(plan, packed, block, false);
    return packed;
}

char *weft_stage_output(struct weft_plan *plan, struct weft_given_block block) {
    return block.layout ? weft_plan_scratch(plan, block.bytes) : block.data;
}

static struct weft_given_block block_in(const struct weft_row *row, int position) {
    return weft_buffer_block(&row->buffer, row->order ? row->order[position] : position);
}

static const size_t *list_starts(struct weft_plan *plan, const struct weft_row *row) {
    size_t *starts = weft_plan_scratch(plan, ((size_t)row->buffer.count + 1) * sizeof *starts);
    if (!starts) return NULL;
    starts[0] = 0;
    for (int i = 0; i < row->buffer.count; i++) starts[i + 1] = starts[i] + block_in(row, i).bytes;
    return starts;
}

/* Whether the program's buffer is the row as it is. If so, this sets `data`. */
static bool find_row_in_buffer(struct weft_row *row) {
    const struct weft_given_buffer *buffer = &row->buffer;
    if (!buffer->list) {
        row->data = buffer->first.data;
        return !row->order && !buffer->first.layout && buffer->first.bytes == row->partition.unit;
    }
    bool found = false;
    for (int position = 0; position < buffer->count; position++) {
        struct weft_given_block block = block_in(row, position);
        struct weft_slice part = weft_part(&row->partition, position);
        if (block.bytes == 0) continue;
        if (!found) row->data = block.data;
        found = true;
        if (block.layout || block.data != weft_start_of(row->data, part)) return false;
    }
    return true;
}

struct weft_row weft_stage_row(struct weft_plan *plan, struct weft_given_buffer buffer,
                               enum weft_row_form form, size_t bytes, bool must_stage) {
    const struct weft_rank_map *rank_map = plan->site.rank_map;
    struct weft_row row = {buffer, plan->by_rank || rank_map->in_rank_order ? NULL : rank_map->row,
                           weft_even_blocks(form == WEFT_ROW_VECTOR ? buffer.first.bytes : bytes),
                           .has_lengths = form == WEFT_ROW_PADDED};
    if (form == WEFT_ROW_VECTOR && buffer.list) row.partition.starts = list_starts(plan, &row);
    row.is_staged = must_stage || row.has_lengths || !find_row_in_buffer(&row);
    if (row.is_staged)
        row.data = weft_plan_scratch(plan, weft_part_offset(&row.partition, buffer.count));
    return row;
}

/* All blocks as one, if they follow each other in the buffer as they do in the row. */
static bool join_blocks(const struct weft_row *row, struct weft_given_block *all) {
    *all = row->buffer.first;
    if (row->buffer.list || row->order || row->has_lengths || all->bytes != row->partition.unit)
        return false;
    all->bytes *= (size_t)row->buffer.count;
    all->count *= (size_t)row->buffer.count;
    return true;
}

void weft_row_fill(struct weft_plan *plan, const struct weft_row *row) {
    struct weft_given_block all;
    if (!row->is_staged) return;
    if (join_blocks(row, &all)) {
        weft_plan_pack(plan, row->data, all, false);
        return;
    }
    for (int i = 0; i < row->buffer.count; i++)
        weft_plan_pack(plan, weft_start_of(row->data, weft_part(&row->partition, i)),
                       block_in(row, i), row->has_lengths);
}

void weft_row_drain(struct weft_plan *plan, const struct weft_row *row) {
    struct weft_given_block all;
    if (!row->is_staged) return;
    if (join_blocks(row, &all)) {
        weft_plan_unpack(plan, all, row->data, all.bytes, false);
        return;
    }
    for (int i = 0; i < row->buffer.count; i++) {
        struct weft_slice part = weft_part(&row->partition, i);
        weft_plan_unpack(plan, block_in(row, i), weft_start_of(row->data, part), part.bytes,
                         row->has_lengths);
    }
}

struct weft_operands weft_stage_operands(struct weft_plan *plan) {
    const struct weft_arguments *arguments = plan->arguments;
    const weft_collective *call = arguments->call;
    if (arguments->bytes == 0) return (struct weft_operands){0};
    const weft_blocks *blocks = &call->input_blocks;
    struct weft_given_block input = block_at(call, call->input, blocks->count, blocks->layout);
    struct weft_given_block output = block_at(call, call->output, blocks->count, blocks->layout);
    struct weft_operands operands = {.bytes = arguments->bytes};
    if (arguments->input.blocks > 0) operands.input = weft_stage_input(plan, input);
    if (arguments->output.blocks == 0) return operands;
    /* A packed copy of the input can take the result. */
    bool reuses = output.layout && operands.input;
    operands.output = reuses ? (char *)operands.input : weft_stage_output(plan, output);
    return operands;
}

void weft_unstage_operands(struct weft_plan *plan, struct weft_operands operands) {
    const weft_layout *layout = plan->arguments->call->input_blocks.layout;
    if (operands.output && layout && !layout->info.contiguous)
        weft_plan_unpack(plan, given_output(plan).first, operands.output, operands.bytes, false);
}
