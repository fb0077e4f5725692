/* The reference for the collectives that move data unchanged. */
#include "collective/forms.h"

enum { ITEM = 8 }; /* the bytes of data in the larger layouts */
enum { LONGEST_BYTEWISE = 40000, EVERY_RANK = MAX_BLOCKS, SALTS = 1000 };
enum { SPACED, BACKWARDS, SHIFTED, SPLIT, SHAPES };

static weft_layout *shapes[SHAPES];

static void make_shapes(void) {
    const weft_layout *byte = weft_layout_of(WEFT_BYTE);
    weft_layout *split;
    OK(weft_layout_resized(byte, 0, 2, &shapes[SPACED]));
    OK(weft_layout_resized(byte, 0, -1, &shapes[BACKWARDS]));
    OK(weft_layout_indexed(1, (size_t[]){ITEM}, (int64_t[]){5}, byte, &shapes[SHIFTED]));
    OK(weft_layout_indexed(2, (size_t[]){3, ITEM - 3}, (int64_t[]){9, 1}, byte, &split));
    OK(weft_layout_resized(split, 0, 13, &shapes[SPLIT]));
    OK(weft_layout_free(&split));
}

void move_layouts_free(void) {
    for (int i = 0; i < SHAPES && shapes[i]; i++) OK(weft_layout_free(&shapes[i]));
}

/* Half of all layouts are plain bytes. */
static const weft_layout *draw_layout(const struct trial *trial, uint64_t salt) {
    size_t bytes = trial->recipe.bytes;
    uint64_t shape = draw_own(trial, salt, 2 * SHAPES);
    if (!shapes[0]) make_shapes();
    if (trial->recipe.is_plain || shape >= SHAPES) return NULL;
    bool fits = shape >= SHIFTED ? bytes % ITEM == 0 : bytes <= LONGEST_BYTEWISE;
    return fits ? shapes[shape] : weft_layout_of(WEFT_BYTE);
}

/* The block that goes from one rank to another, or along the edge with this number. */
static struct block block_between(const struct trial *trial, int from, int to) {
    const struct recipe *recipe = &trial->recipe;
    struct block block = {recipe->bytes, .content = (uint64_t)from * SALTS + (uint64_t)to};
    if (!recipe->is_vector) return block;
    bool is_symmetric = recipe->kind == WEFT_ALLTOALL && recipe->in_place && from > to;
    uint64_t pair = is_symmetric ? (uint64_t)to * SALTS + (uint64_t)from : block.content;
    size_t sizes[] = {0, ITEM, block.bytes / (3 * ITEM) * ITEM, block.bytes,
                      block.bytes + 2 * ITEM};
    block.bytes = sizes[draw_shared(trial, SALTS + pair, sizeof sizes / sizeof *sizes)];
    return block;
}

static void add(const struct trial *trial, struct buffer *buffer, int from, int to) {
    CHECK(buffer->count < MAX_BLOCKS);
    buffer->blocks[buffer->count++] = block_between(trial, from, to);
}

static void add_from_peers(const struct trial *trial, struct buffer *buffer, int to) {
    for (int i = 0; i < trial->peers; i++) add(trial, buffer, trial->first_peer + i, to);
    buffer->is_vector = trial->recipe.is_vector;
}

static void add_to_peers(const struct trial *trial, struct buffer *buffer) {
    for (int i = 0; i < trial->peers; i++) add(trial, buffer, trial->rank, trial->first_peer + i);
    buffer->is_vector = trial->recipe.is_vector;
}

static int end_of(const struct trial *trial, int edge, int end) {
    int rank = (int)draw_shared(trial, 100 + 2 * (uint64_t)edge + (uint64_t)end,
                                (uint64_t)trial->size + 1);
    return rank == trial->size ? WEFT_NO_RANK : rank;
}

/* A random graph, with loops, parallel edges and loose ends. Sources are listed by falling rank. */
static void add_edges(struct trial *trial) {
    int edges = (int)draw_shared(
        trial, 99, MAX_BLOCKS < 4 * trial->size ? MAX_BLOCKS : 4 * (uint64_t)trial->size);
    for (int edge = 0; edge < edges; edge++) {
        if (end_of(trial, edge, 0) != trial->rank) continue;
        trial->targets[trial->input.count] = end_of(trial, edge, 1);
        add(trial, &trial->input, edge, 0);
    }
    for (int source = trial->size - 1; source >= WEFT_NO_RANK; source--) {
        for (int edge = 0; edge < edges; edge++) {
            if (end_of(trial, edge, 0) != source || end_of(trial, edge, 1) != trial->rank) continue;
            trial->sources[trial->output.count] = source;
            add(trial, &trial->output, edge, 0);
        }
    }
    trial->call.target_count = (size_t)trial->input.count;
    trial->call.source_count = (size_t)trial->output.count;
    trial->input.is_vector = trial->output.is_vector = trial->recipe.is_vector;
}

static void add_blocks(struct trial *trial) {
    int me = trial->rank, root = trial->recipe.root;
    bool in_place = trial->call.flags & WEFT_IN_PLACE;
    bool is_leaf = is_peer(trial, root) && !in_place;
    switch (trial->recipe.kind) {
    case WEFT_BROADCAST:
        if (me == root || is_leaf) add(trial, &trial->output, root, EVERY_RANK);
        break;
    case WEFT_GATHER:
        if (is_leaf) add(trial, &trial->input, me, root);
        if (me == root) add_from_peers(trial, &trial->output, root);
        break;
    case WEFT_SCATTER:
        if (me == root) add_to_peers(trial, &trial->input);
        if (is_leaf) add(trial, &trial->output, root, me);
        break;
    case WEFT_ALLGATHER:
        if (!in_place) add(trial, &trial->input, me, EVERY_RANK);
        add_from_peers(trial, &trial->output, EVERY_RANK);
        break;
    case WEFT_ALLTOALL:
        if (!in_place) add_to_peers(trial, &trial->input);
        add_from_peers(trial, &trial->output, me);
        break;
    case WEFT_EXCHANGE:
        add_edges(trial);
        break;
    default:
        break;
    }
}

static void lay_out(const struct trial *trial, struct buffer *buffer, size_t spare, uint64_t salt) {
    bool has_offsets = buffer->is_vector && draw_own(trial, salt, 4) > 0;
    bool has_layouts = has_offsets && draw_own(trial, salt + 1, 2);
    for (int i = 0; i < buffer->count; i++) {
        struct block *block = &buffer->blocks[i];
        block->layout = draw_layout(trial, salt + 3 + (has_layouts ? (uint64_t)i : 0));
        block->count = block->bytes ? (block->bytes + spare) / info_of(block->layout).size : 0;
    }
    if (buffer->count > 0)
        buffer_allocate(buffer, has_offsets, has_offsets && draw_own(trial, salt + 2, 2));
}

static bool takes_own_in_place(const struct trial *trial) {
    weft_collective_kind kind = trial->recipe.kind;
    if (!trial->recipe.in_place) return false;
    if (kind == WEFT_GATHER || kind == WEFT_SCATTER) return trial->rank == trial->recipe.root;
    return kind == WEFT_ALLTOALL || (kind == WEFT_ALLGATHER && draw_own(trial, 0, 4) > 0);
}

void move_describe(struct trial *trial) {
    const struct recipe *recipe = &trial->recipe;
    if (takes_own_in_place(trial)) trial->call.flags |= WEFT_IN_PLACE;
    add_blocks(trial);
    /* Ranks take the size of a broadcast and of an allgather's blocks from their own room. */
    bool may_have_spare = !recipe->is_plain && !recipe->in_place &&
                          recipe->kind != WEFT_BROADCAST &&
                          !(recipe->kind == WEFT_ALLGATHER && recipe->is_vector);
    lay_out(trial, &trial->input, 0, 100);
    lay_out(trial, &trial->output, may_have_spare && draw_own(trial, 1, 4) == 0 ? 3 * ITEM : 0,
            200);
}

static void put(const struct trial *trial, struct buffer *buffer, const struct block *block,
                uint64_t content,
                void (*how)(struct buffer *, const struct block *, const void *)) {
    void *packed = zeroed(block->bytes);
    fill_random(packed, block->bytes,
                draw(trial->recipe.seed + (trial->round << 32), content, UINT64_MAX));
    how(buffer, block, packed);
    free(packed);
}

void move_fill(struct trial *trial) {
    weft_collective_kind kind = trial->recipe.kind;
    bool in_place = trial->call.flags & WEFT_IN_PLACE;
    for (int i = 0; i < trial->input.count; i++)
        put(trial, &trial->input, &trial->input.blocks[i], trial->input.blocks[i].content,
            buffer_write);
    for (int i = 0; i < trial->output.count; i++) {
        const struct block *block = &trial->output.blocks[i];
        if (kind == WEFT_EXCHANGE && trial->sources[i] == WEFT_NO_RANK) continue;
        if (kind == WEFT_ALLTOALL && in_place)
            put(trial, &trial->output, block, block_between(trial, trial->rank, i).content,
                buffer_write);
        bool is_there = kind == WEFT_BROADCAST ? trial->rank == trial->recipe.root
                                               : in_place && i == trial->rank;
        put(trial, &trial->output, block, block->content, is_there ? buffer_write : buffer_expect);
    }
}
