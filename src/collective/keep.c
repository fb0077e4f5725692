/* Keeping the arguments of a collective that outlasts its call. */
#include "base/bytes.h"
#include "collective/arguments.h"
#include "data/cursor.h"

#include <stdlib.h>

/* With a null `room`, it only counts the bytes. */
struct copier {
    char *room;
    size_t bytes;
};

static const void *keep_array(struct copier *copier, const void *array, size_t count, size_t size) {
    if (!array || count == 0) return NULL;
    size_t offset = copier->bytes;
    copier->bytes += weft_round_up(count * size, 8);
    return copier->room ? memcpy(copier->room + offset, array, count * size) : array;
}

static void keep_blocks(struct copier *copier, weft_blocks *blocks, struct weft_usage usage) {
    size_t count = usage.several ? (size_t)usage.blocks : 0;
    blocks->counts = keep_array(copier, blocks->counts, count, sizeof *blocks->counts);
    blocks->offsets = keep_array(copier, blocks->offsets, count, sizeof *blocks->offsets);
    blocks->layouts = keep_array(copier, blocks->layouts, count, sizeof(weft_layout *));
}

static void keep_arrays(struct copier *copier, const struct weft_arguments *arguments,
                        weft_collective *call) {
    keep_blocks(copier, &call->input_blocks, arguments->input);
    keep_blocks(copier, &call->output_blocks, arguments->output);
    if (call->kind != WEFT_EXCHANGE) return;
    call->sources = keep_array(copier, call->sources, call->source_count, sizeof(int));
    call->targets = keep_array(copier, call->targets, call->target_count, sizeof(int));
}

static void visit_blocks(const weft_blocks *blocks, struct weft_usage usage,
                         void (*visit)(const weft_layout *layout)) {
    if (usage.blocks == 0) return;
    if (!usage.several || !blocks->layouts) {
        visit(blocks->layout);
        return;
    }
    for (int i = 0; i < usage.blocks; i++) visit(blocks->layouts[i]);
}

static void visit_layouts(const struct weft_arguments *arguments,
                          void (*visit)(const weft_layout *layout)) {
    const weft_collective *call = arguments->call;
    if (!weft_is_reduction(call->kind)) {
        visit_blocks(&call->input_blocks, arguments->input, visit);
        visit_blocks(&call->output_blocks, arguments->output, visit);
    } else if (!weft_arguments_are_idle(arguments)) {
        visit(call->input_blocks.layout);
    }
}

bool weft_arguments_keep(struct weft_arguments *arguments, struct weft_kept_call *kept) {
    kept->call = *arguments->call;
    kept->arrays = NULL;
    struct copier counter = {0};
    if (arguments->input.several || arguments->output.several)
        keep_arrays(&counter, arguments, &kept->call);
    if (counter.bytes > 0) {
        kept->arrays = malloc(counter.bytes);
        if (!kept->arrays) return false;
        keep_arrays(&(struct copier){.room = kept->arrays}, arguments, &kept->call);
    }
    arguments->call = &kept->call;
    visit_layouts(arguments, weft_layout_retain);
    return true;
}

void weft_arguments_release(const struct weft_arguments *arguments, struct weft_kept_call *kept) {
    visit_layouts(arguments, weft_layout_release);
    free(kept->arrays);
}

static bool are_equal(const void *kept, const void *given, size_t bytes) {
    return bytes == 0 || (kept && given ? memcmp(kept, given, bytes) == 0 : kept == given);
}

static bool are_same_blocks(const weft_blocks *kept, const weft_blocks *given,
                            struct weft_usage usage) {
    size_t count = (size_t)usage.blocks;
    return kept->count == given->count && kept->layout == given->layout &&
           (!usage.several ||
            (are_equal(kept->counts, given->counts, count * sizeof(size_t)) &&
             are_equal(kept->offsets, given->offsets, count * sizeof(int64_t)) &&
             are_equal(kept->layouts, given->layouts, count * sizeof(weft_layout *))));
}

static bool have_same_neighbours(const weft_collective *kept, const weft_collective *call) {
    return kept->source_count == call->source_count && kept->target_count == call->target_count &&
           are_equal(kept->sources, call->sources, kept->source_count * sizeof(int)) &&
           are_equal(kept->targets, call->targets, kept->target_count * sizeof(int));
}

/* The kept call holds its layouts, so no other layout can have their addresses. */
bool weft_arguments_are_of(const struct weft_arguments *arguments, const weft_collective *call) {
    const weft_collective *kept = arguments->call;
    return kept->kind == call->kind && kept->flags == call->flags && kept->root == call->root &&
           kept->second_group == call->second_group && kept->input == call->input &&
           kept->output == call->output && kept->op == call->op && kept->combine == call->combine &&
           kept->context == call->context &&
           (call->kind != WEFT_EXCHANGE || have_same_neighbours(kept, call)) &&
           are_same_blocks(&kept->input_blocks, &call->input_blocks, arguments->input) &&
           are_same_blocks(&kept->output_blocks, &call->output_blocks, arguments->output);
}
