/* Checking a collective's arguments, and working out what follows from them. */
#include "collective/arguments.h"

#include "base/error.h"

#include <limits.h>

enum {
    ALL_FLAGS = WEFT_VECTOR | WEFT_IN_PLACE | WEFT_COMMUTES | WEFT_COMBINE_ANY_THREAD,
    FIRST_ADDRESS = 4096 /* a lower offset from a null buffer is a mistake */
};

struct check {
    struct weft_arguments *arguments;
    const char *name;
    const weft_collective *call;
    int rank;
    int size;
};

size_t weft_packed_size(const weft_collective *call, const weft_layout *layout) {
    if (!layout) return 1;
    if (layout->info.contiguous || layout->info.size == 0 || weft_grain_of(call) == WEFT_BY_BYTE)
        return layout->info.size;
    return layout->info.element_count * weft_types[layout->info.type].width;
}

static weft_status refuse(const struct check *check, const char *why) {
    return weft_fail(WEFT_ERR_ARGUMENT, "%s: %s", check->name, why);
}

static weft_status check_rank(const struct check *check, const char *role, int rank) {
    if (rank >= 0 && rank < check->size) return WEFT_OK;
    return weft_fail(WEFT_ERR_RANK, "%s: the %s is rank %d, but the team has ranks 0 to %d",
                     check->name, role, rank, check->size - 1);
}

static weft_status check_neighbours(const struct check *check, const char *role, const int *ranks,
                                    size_t count) {
    if (count > INT_MAX / 2)
        return weft_fail(WEFT_ERR_LIMIT, "%s: %zu %ss are too many", check->name, count, role);
    if (count > 0 && !ranks)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the list of %ss is null", check->name, role);
    weft_status status = WEFT_OK;
    for (size_t i = 0; i < count && status == WEFT_OK; i++)
        if (ranks[i] != WEFT_NO_RANK) status = check_rank(check, role, ranks[i]);
    return status;
}

static weft_status check_groups(const struct check *check) {
    const weft_collective *call = check->call;
    if (call->kind == WEFT_EXCHANGE || call->kind >= WEFT_SCAN || call->flags & WEFT_IN_PLACE)
        return refuse(check, "scans, exchanges and WEFT_IN_PLACE are not for two groups");
    return check_rank(check, "start of the second group", call->second_group);
}

static weft_status check_ranks(const struct check *check) {
    const weft_collective *call = check->call;
    weft_status status = call->second_group != 0 ? check_groups(check) : WEFT_OK;
    if (status != WEFT_OK) return status;
    if (call->kind == WEFT_EXCHANGE) {
        status = check_neighbours(check, "source", call->sources, call->source_count);
        if (status != WEFT_OK) return status;
        return check_neighbours(check, "target", call->targets, call->target_count);
    }
    if (!weft_has_root(call->kind) || (call->second_group && call->root == WEFT_NO_RANK))
        return WEFT_OK;
    return check_rank(check, "root", call->root);
}

static bool stands_by(const struct check *check) {
    const weft_collective *call = check->call;
    if (!call->second_group || !weft_has_root(call->kind) || call->root == check->rank)
        return false;
    return call->root == WEFT_NO_RANK ||
           (call->root < call->second_group) == (check->rank < call->second_group);
}

static void use(struct weft_arguments *arguments, struct weft_usage input,
                struct weft_usage output) {
    arguments->input = input;
    arguments->output = output;
}

static void find_usage(const struct check *check) {
    const weft_collective *call = check->call;
    struct weft_arguments *arguments = check->arguments;
    int second = call->second_group;
    int fellows = check->rank < second ? second : check->size - second;
    bool is_root = call->root == check->rank, in_place = call->flags & WEFT_IN_PLACE;
    const struct weft_usage none = {0}, one = {1, false};
    const struct weft_usage each = {second ? check->size - fellows : check->size, true};
    const struct weft_usage own = is_root && (in_place || second) ? none : one;
    switch (call->kind) {
    case WEFT_BARRIER:
        break;
    case WEFT_BROADCAST:
        use(arguments, none, one);
        break;
    case WEFT_GATHER:
        use(arguments, own, is_root ? each : none);
        break;
    case WEFT_SCATTER:
        use(arguments, is_root ? each : none, own);
        break;
    case WEFT_ALLGATHER:
        use(arguments, in_place ? none : one, each);
        break;
    case WEFT_ALLTOALL:
        use(arguments, in_place ? none : each, each);
        break;
    case WEFT_EXCHANGE:
        use(arguments, (struct weft_usage){(int)call->target_count, true},
            (struct weft_usage){(int)call->source_count, true});
        break;
    case WEFT_REDUCE:
        use(arguments, own, is_root ? one : none);
        break;
    case WEFT_REDUCE_SCATTER:
        use(arguments, (struct weft_usage){fellows, true}, one);
        break;
    default:
        use(arguments, one, call->kind == WEFT_EXCLUSIVE_SCAN && check->rank == 0 ? none : one);
    }
}

static weft_status check_reduction(const struct check *check) {
    const weft_collective *call = check->call;
    const weft_blocks *blocks = &call->input_blocks;
    if (call->flags & WEFT_IN_PLACE)
        return refuse(check, "a reduction takes the same buffer twice instead of WEFT_IN_PLACE");
    if (blocks->offsets || blocks->layouts)
        return refuse(check, "a reduction takes neither offsets nor several layouts");
    bool is_empty = blocks->layout && blocks->layout->info.size == 0;
    if (call->combine || is_empty) {
        check->arguments->unit = blocks->layout && !is_empty ? blocks->layout->info.size : 1;
        return WEFT_OK;
    }
    weft_type type = blocks->layout ? blocks->layout->info.type : WEFT_BYTE;
    check->arguments->kernel = weft_kernel_for(type, call->op);
    if (!check->arguments->kernel) return weft_fail_kernel(check->name, type, call->op);
    if (call->op == WEFT_REPLACE || call->op == WEFT_NO_OP)
        return weft_fail(WEFT_ERR_OPERATION, "%s: WEFT_REPLACE and WEFT_NO_OP are for windows only",
                         check->name);
    check->arguments->unit = weft_types[type].width;
    return WEFT_OK;
}

/* The packed sizes in a buffer. */
struct sizes {
    size_t first;
    size_t total;
    uint64_t digest;
};

/* Adds `copies` blocks of `count` items, the first at `offset`. */
static weft_status add_blocks(const struct check *check, struct sizes *sizes, const void *buffer,
                              const weft_blocks *block, int64_t offset, size_t copies) {
    const weft_layout *layout = block->layout;
    size_t bytes, all;
    int64_t reach;
    if (__builtin_mul_overflow(block->count, weft_packed_size(check->call, layout), &bytes) ||
        __builtin_mul_overflow(bytes, copies, &all) ||
        __builtin_add_overflow(sizes->total, all, &sizes->total) || sizes->total > INT64_MAX ||
        (all > 0 && layout &&
         __builtin_mul_overflow(block->count * copies, layout->info.extent, &reach)))
        return weft_fail(WEFT_ERR_LIMIT, "%s: the size of the data does not fit in 63 bits",
                         check->name);
    if (!buffer && bytes > 0 &&
        (uint64_t)offset + (uint64_t)(layout ? layout->info.data_offset : 0) < FIRST_ADDRESS)
        return refuse(check, "a buffer is null");
    sizes->first = bytes;
    sizes->digest = (sizes->digest + bytes) * 0x9e3779b97f4a7c15u;
    return WEFT_OK;
}

static weft_status measure(const struct check *check, struct sizes *sizes, const void *buffer,
                           const weft_blocks *blocks, struct weft_usage usage) {
    *sizes = (struct sizes){0};
    if (usage.blocks == 0) return WEFT_OK;
    bool has_arrays = usage.several && (blocks->counts || blocks->offsets || blocks->layouts);
    if (!usage.several || !(check->call->flags & WEFT_VECTOR)) {
        if (has_arrays) return refuse(check, "counts, offsets and layouts need WEFT_VECTOR");
        return add_blocks(check, sizes, buffer, blocks, 0, (size_t)usage.blocks);
    }
    weft_status status = WEFT_OK;
    for (int i = 0; i < usage.blocks && status == WEFT_OK; i++) {
        weft_blocks block = {.count = blocks->counts ? blocks->counts[i] : blocks->count,
                             .layout = blocks->layouts ? blocks->layouts[i] : blocks->layout};
        int64_t offset = blocks->offsets ? blocks->offsets[i] : 0;
        status = add_blocks(check, sizes, buffer, &block, offset, 1);
    }
    return status;
}

static weft_status check_apart(const struct check *check, size_t input_bytes, size_t output_bytes) {
    const weft_collective *call = check->call;
    const weft_layout *layout = call->input_blocks.layout;
    uintptr_t input = (uintptr_t)call->input, output = (uintptr_t)call->output;
    if (input == output || input_bytes == 0 || output_bytes == 0 ||
        (layout && !layout->info.contiguous) ||
        (input < output ? output - input >= input_bytes : input - output >= output_bytes))
        return WEFT_OK;
    return refuse(check, "the source and the result overlap in part");
}

static weft_status measure_reduction(const struct check *check, uint64_t *terms) {
    const weft_collective *call = check->call;
    struct weft_arguments *arguments = check->arguments;
    weft_blocks result = call->input_blocks;
    struct sizes input, output;
    weft_status status = check_reduction(check);
    if (status == WEFT_OK)
        status = measure(check, &input, call->input, &call->input_blocks, arguments->input);
    if (status != WEFT_OK) return status;
    int second = call->second_group;
    if (arguments->input.several && result.counts)
        result.count = result.counts[check->rank - (check->rank < second ? 0 : second)];
    status = measure(check, &output, call->output, &result, arguments->output);
    if (status != WEFT_OK) return status;
    arguments->bytes = arguments->input.blocks ? input.total : output.total;
    *terms +=
        call->combine
            ? (arguments->unit << 1 | !!(call->flags & WEFT_COMMUTES)) << 33
            : weft_reduction_terms(result.layout ? result.layout->info.type : WEFT_BYTE, call->op);
    if (arguments->input.several && !second) *terms += input.digest;
    return check_apart(check, input.total, output.total);
}

/* Only the root of a scatter knows its size, since the others may have room for more. */
static bool all_know_the_size(const weft_collective *call) {
    if (call->kind == WEFT_BROADCAST) return true;
    return call->kind != WEFT_SCATTER && call->kind != WEFT_EXCHANGE && !call->second_group &&
           !(call->flags & WEFT_VECTOR);
}

static weft_status measure_blocks(const struct check *check, uint64_t *terms) {
    const weft_collective *call = check->call;
    struct weft_arguments *arguments = check->arguments;
    struct sizes input, output;
    weft_status status = measure(check, &input, call->input, &call->input_blocks, arguments->input);
    if (status == WEFT_OK)
        status = measure(check, &output, call->output, &call->output_blocks, arguments->output);
    if (status != WEFT_OK) return status;
    if (all_know_the_size(call)) {
        arguments->bytes = arguments->input.blocks ? input.first : output.first;
    } else if (call->kind == WEFT_ALLGATHER && !call->second_group) {
        arguments->bytes = output.total;
        *terms += output.digest;
    }
    if (call->kind == WEFT_EXCHANGE || call->kind == WEFT_BROADCAST) return WEFT_OK;
    unsigned agreed = call->kind == WEFT_ALLTOALL ? WEFT_VECTOR | WEFT_IN_PLACE : WEFT_VECTOR;
    *terms += (uint64_t)(call->flags & agreed) << 32;
    return WEFT_OK;
}

weft_status weft_arguments_check(struct weft_arguments *arguments, const char *name,
                                 const weft_collective *call,
                                 const struct weft_rank_map *rank_map) {
    struct check check = {arguments, name, call, rank_map->rank, rank_map->size};
    *arguments = (struct weft_arguments){.call = call, .unit = 1};
    if ((unsigned)call->kind >= WEFT_COLLECTIVE_KINDS)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: %d is no kind of collective", name,
                         (int)call->kind);
    if (call->flags & ~(unsigned)ALL_FLAGS)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: unknown flags 0x%x", name,
                         call->flags & ~(unsigned)ALL_FLAGS);
    weft_status status = check_ranks(&check);
    if (status != WEFT_OK) return status;
    uint64_t terms = weft_has_root(call->kind) ? (uint32_t)call->root : 0;
    if (call->kind != WEFT_BARRIER && !stands_by(&check)) {
        find_usage(&check);
        status = weft_is_reduction(call->kind) ? measure_reduction(&check, &terms)
                                               : measure_blocks(&check, &terms);
    }
    if (call->kind != WEFT_BARRIER) terms += (uint64_t)call->second_group * 0xd6e8feb86659fd93u;
    arguments->signature = weft_signature(call->kind, arguments->bytes, terms);
    return status;
}
