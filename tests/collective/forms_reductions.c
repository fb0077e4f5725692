/* The reference for reductions and scans: operands in packed form, combined rank by rank. */
#include "collective/forms.h"

#include <stddef.h>
#include <string.h>

/* The function x -> factor * x + term. Composing such is associative and does not commute. */
struct map {
    uint32_t factor;
    uint32_t term;
};

struct padded_map {
    uint64_t before;
    uint32_t factor;
    uint32_t between;
    uint32_t term;
    uint32_t after;
};

struct __attribute__((packed)) location {
    double value;
    int index;
};

/* An item that is larger than a rank's shared buffer. */
enum { HUGE_MAPS = 70001 };

enum { MAP, PADDED_MAP, HUGE_MAP, SPACED_INT, SHAPES };
static weft_layout *shapes[SHAPES];

static void make_shapes(void) {
    const weft_layout *word = weft_layout_of(WEFT_UINT32);
    weft_layout *fields;
    int64_t offsets[] = {offsetof(struct padded_map, factor), offsetof(struct padded_map, term)};
    OK(weft_layout_contiguous(2, word, &shapes[MAP]));
    OK(weft_layout_indexed(2, (size_t[]){1, 1}, offsets, word, &fields));
    OK(weft_layout_resized(fields, 0, sizeof(struct padded_map), &shapes[PADDED_MAP]));
    OK(weft_layout_free(&fields));
    OK(weft_layout_contiguous(HUGE_MAPS, shapes[MAP], &shapes[HUGE_MAP]));
    OK(weft_layout_resized(weft_layout_of(WEFT_INT32), 0, 12, &shapes[SPACED_INT]));
}

void reduction_layouts_free(void) {
    for (int i = 0; i < SHAPES && shapes[i]; i++) OK(weft_layout_free(&shapes[i]));
}

static void add_integers(const void *earlier, void *later, size_t count, void *context) {
    (void)context;
    for (size_t i = 0; i < count; i++) ((uint64_t *)later)[i] += ((const uint64_t *)earlier)[i];
}

static void xor_bytes(const void *earlier, void *later, size_t count, void *context) {
    (void)context;
    for (size_t i = 0; i < count; i++) ((uint8_t *)later)[i] ^= ((const uint8_t *)earlier)[i];
}

static void add_doubles(const void *earlier, void *later, size_t count, void *context) {
    (void)context;
    for (size_t i = 0; i < count; i++) ((double *)later)[i] += ((const double *)earlier)[i];
}

static void keep_greater(const void *earlier, void *later, size_t count, void *context) {
    (void)context;
    const int32_t *first = earlier;
    int32_t *second = later;
    for (size_t i = 0; i < count; i++)
        if (first[i] > second[i]) second[i] = first[i];
}

/* Indices are ranks, so the earlier wins a tie. */
static void keep_least(const void *earlier, void *later, size_t count, void *context) {
    (void)context;
    const struct location *first = earlier;
    struct location *second = later;
    for (size_t i = 0; i < count; i++)
        if (first[i].value <= second[i].value) second[i] = first[i];
}

static void compose(const void *earlier, void *later, size_t count, void *context) {
    (void)context;
    const struct map *first = earlier;
    struct map *second = later;
    for (size_t i = 0; i < count; i++) {
        second[i].term += second[i].factor * first[i].term;
        second[i].factor *= first[i].factor;
    }
}

static void compose_padded(const void *earlier, void *later, size_t count, void *context) {
    CHECK(context == shapes);
    CHECK(((uintptr_t)earlier | (uintptr_t)later) % _Alignof(struct padded_map) == 0);
    const struct padded_map *first = earlier;
    struct padded_map *second = later;
    for (size_t i = 0; i < count; i++) {
        second[i].term += second[i].factor * first[i].term;
        second[i].factor *= first[i].factor;
    }
}

static void compose_huge(const void *earlier, void *later, size_t count, void *context) {
    compose(earlier, later, count * HUGE_MAPS, context);
}

static const struct {
    size_t size;             /* of a packed item */
    weft_combiner reference; /* on packed items */
    weft_op op;
    weft_combiner own;
} operands[OPERANDS] = {
    [INTEGER_SUM] = {8, add_integers, .op = WEFT_SUM},
    [BYTE_XOR] = {1, xor_bytes, .op = WEFT_BIT_XOR},
    [DOUBLE_SUM] = {8, add_doubles, .op = WEFT_SUM},
    [SPACED_MAX] = {4, keep_greater, .op = WEFT_MAX},
    [LOCATION] = {sizeof(struct location), keep_least, .op = WEFT_MIN_LOCATION},
    [OWN_SUM] = {8, add_integers, .own = add_integers},
    [OWN_ORDERED] = {sizeof(struct map), compose, .own = compose},
    [OWN_PADDED] = {sizeof(struct map), compose, .own = compose_padded},
    [OWN_HUGE] = {HUGE_MAPS * sizeof(struct map), compose_huge, .own = compose_huge},
};

static const weft_layout *layout_of(const struct trial *trial) {
    if (!shapes[0]) make_shapes();
    bool is_other = !trial->recipe.is_plain && draw_own(trial, 2, 2);
    const weft_layout *layouts[OPERANDS] = {
        [INTEGER_SUM] = weft_layout_of(WEFT_UINT64),
        [BYTE_XOR] = is_other ? NULL : weft_layout_of(WEFT_BYTE),
        [DOUBLE_SUM] = weft_layout_of(WEFT_DOUBLE),
        [SPACED_MAX] = is_other ? shapes[SPACED_INT] : weft_layout_of(WEFT_INT32),
        [LOCATION] = weft_layout_of(WEFT_DOUBLE_INT),
        [OWN_SUM] = weft_layout_of(WEFT_UINT64),
        [OWN_ORDERED] = shapes[MAP],
        [OWN_PADDED] = shapes[PADDED_MAP],
        [OWN_HUGE] = shapes[HUGE_MAP],
    };
    return layouts[trial->recipe.operand];
}

static size_t item_size(const struct trial *trial) { return operands[trial->recipe.operand].size; }

static size_t typical_count(const struct trial *trial) {
    return (trial->recipe.bytes + item_size(trial) - 1) / item_size(trial);
}

static int first_fellow(const struct trial *trial) {
    return trial->rank < trial->recipe.second_group ? 0 : trial->recipe.second_group;
}

static int fellows(const struct trial *trial) {
    return trial->recipe.second_group ? trial->size - trial->peers : trial->size;
}

/* In a reduce-scatter: the items before the block of this group's rank `index`. Two groups must
 * have the same total. */
static size_t items_before(const struct trial *trial, int index) {
    size_t each = typical_count(trial);
    if (trial->recipe.second_group) each = (each + 3) / 4 * (size_t)trial->peers;
    size_t even = each * (size_t)index;
    if (!trial->recipe.is_vector || index == 0 || index == fellows(trial)) return even;
    /* A boundary that moves back by a whole block may leave one empty. */
    return even - each * draw_shared(trial, 10 + (uint64_t)index, 3) / 2;
}

static void add(const struct trial *trial, struct buffer *buffer, size_t count) {
    buffer->blocks[buffer->count++] =
        (struct block){count * item_size(trial), .count = count, .layout = layout_of(trial)};
}

static size_t share_of(const struct trial *trial, int index) {
    return items_before(trial, index + 1) - items_before(trial, index);
}

static void add_blocks(struct trial *trial) {
    const struct recipe *recipe = &trial->recipe;
    if (recipe->kind == WEFT_REDUCE_SCATTER) {
        for (int i = 0; i < fellows(trial); i++) add(trial, &trial->input, share_of(trial, i));
        add(trial, &trial->output, share_of(trial, trial->rank - first_fellow(trial)));
        trial->input.is_vector = recipe->is_vector;
        return;
    }
    if (recipe->kind != WEFT_REDUCE || is_peer(trial, recipe->root))
        add(trial, &trial->input, typical_count(trial));
    if (recipe->kind == WEFT_REDUCE ? trial->rank == recipe->root
                                    : recipe->kind != WEFT_EXCLUSIVE_SCAN || trial->rank > 0)
        add(trial, &trial->output, typical_count(trial));
}

void reduction_describe(struct trial *trial) {
    enum operand operand = trial->recipe.operand;
    trial->call.op = operands[operand].op;
    trial->call.combine = operands[operand].own;
    trial->call.context = shapes;
    if (operand == OWN_SUM) trial->call.flags |= WEFT_COMMUTES;
    if (operand >= OWN_SUM && draw_own(trial, 3, 2)) trial->call.flags |= WEFT_COMBINE_ANY_THREAD;
    add_blocks(trial);
    trial->shares_buffer = trial->recipe.in_place && draw_own(trial, 0, 4) > 0;
    if (trial->input.count > 0) buffer_allocate(&trial->input, false, false);
    if (trial->output.count > 0 && !trial->shares_buffer)
        buffer_allocate(&trial->output, false, false);
}

/* Doubles are small integers, whose sums are exact in any order. */
static void *operand_of(const struct trial *trial, int rank, size_t count) {
    enum operand operand = trial->recipe.operand;
    size_t bytes = count * item_size(trial);
    void *data = zeroed(bytes);
    fill_random(data, bytes,
                draw(trial->recipe.seed + (trial->round << 32), (uint64_t)rank, UINT64_MAX));
    for (size_t i = 0; operand == DOUBLE_SUM && i < count; i++)
        ((double *)data)[i] = ((const uint8_t *)data)[i * sizeof(double)];
    for (size_t i = 0; operand == LOCATION && i < count; i++) {
        struct location *location = (struct location *)data + i;
        *location = (struct location){location->index % 3, rank};
    }
    /* An even factor would soon wipe out the earlier ranks' terms. */
    for (size_t i = 0; operand >= OWN_ORDERED && i < bytes / sizeof(struct map); i++)
        ((struct map *)data)[i].factor |= 1;
    return data;
}

static void *result_of(const struct trial *trial, size_t count) {
    weft_collective_kind kind = trial->recipe.kind;
    int end = kind == WEFT_SCAN             ? trial->rank + 1
              : kind == WEFT_EXCLUSIVE_SCAN ? trial->rank
                                            : trial->first_peer + trial->peers;
    void *result = operand_of(trial, trial->first_peer, count);
    for (int rank = trial->first_peer + 1; rank < end; rank++) {
        void *next = operand_of(trial, rank, count);
        operands[trial->recipe.operand].reference(result, next, count, NULL);
        free(result);
        result = next;
    }
    return result;
}

void reduction_fill(struct trial *trial) {
    bool scatters = trial->recipe.kind == WEFT_REDUCE_SCATTER;
    size_t count = scatters ? items_before(trial, fellows(trial)) : typical_count(trial);
    if (trial->input.count > 0) {
        void *mine = operand_of(trial, trial->rank, count);
        struct block whole = {count * item_size(trial), .layout = layout_of(trial)};
        buffer_write(&trial->input, &whole, mine);
        free(mine);
    }
    if (trial->output.count == 0) return;
    char *result = result_of(trial, count);
    size_t skipped = scatters ? items_before(trial, trial->rank - first_fellow(trial)) : 0;
    buffer_expect(trial->shares_buffer ? &trial->input : &trial->output, &trial->output.blocks[0],
                  result + skipped * item_size(trial));
    free(result);
}
