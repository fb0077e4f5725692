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
