/* Making a trial's call in each form, and comparing its buffers with the reference. */
#include "collective/forms.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The arrays and layouts of one buffer's blocks. */
struct arrays {
    size_t counts[MAX_BLOCKS];
    int64_t offsets[MAX_BLOCKS];
    weft_layout *layouts[MAX_BLOCKS];
};

/* What a call must copy. It is destroyed as soon as the call returns. */
struct arguments {
    weft_collective call;
    struct arrays input;
    struct arrays output;
    int sources[MAX_BLOCKS];
    int targets[MAX_BLOCKS];
};

__attribute__((noreturn)) static void fail(const struct trial *trial, const char *what) {
    const struct recipe *r = &trial->recipe;
    fprintf(stderr,
            "rank %d of %d, round %" PRIu64 ": %s\n  in {.seed = %" PRIu64
            ", .kind = %d, .form = %d, .bytes = %zu, .root = %d, "
            ".second_group = %d, .operand = %d, .is_vector = %d, .in_place = %d, .is_plain = %d}\n",
            trial->rank, trial->size, trial->round, what, r->seed, r->kind, r->form, r->bytes,
            r->root, r->second_group, r->operand, r->is_vector, r->in_place, r->is_plain);
    _exit(1);
}

static void require(const struct trial *trial, weft_status status) {
    if (status != WEFT_OK) fail(trial, weft_error_detail());
}

static void *address_of(const struct buffer *buffer) {
    return buffer->memory ? buffer->memory + buffer->origin : NULL;
}

static void *output_of(const struct trial *trial) {
    return address_of(trial->shares_buffer ? &trial->input : &trial->output);
}

/* Passes only the arrays that say something. */
static weft_blocks describe(const struct buffer *buffer, struct arrays *arrays) {
    weft_blocks blocks = {.count = buffer->blocks[0].count};
    int64_t next = 0;
    for (int i = 0; i < buffer->count; i++) {
        const struct block *block = &buffer->blocks[i];
        arrays->counts[i] = block->count;
        arrays->offsets[i] = block->offset;
        if (block->layout) OK(weft_layout_contiguous(1, block->layout, &arrays->layouts[i]));
        if (block->count != blocks.count) blocks.counts = arrays->counts;
        if (block->offset != next) blocks.offsets = arrays->offsets;
        if (block->layout != buffer->blocks[0].layout)
            blocks.layouts = (const weft_layout **)arrays->layouts;
        next += (int64_t)block->count * info_of(block->layout).extent;
    }
    blocks.layout = arrays->layouts[0];
    return blocks;
}

static struct arguments *make_arguments(const struct trial *trial) {
    struct arguments *arguments = zeroed(sizeof *arguments);
    weft_collective *call = &arguments->call;
    *call = trial->call;
    call->input = address_of(&trial->input);
    call->output = output_of(trial);
    call->input_blocks = describe(&trial->input, &arguments->input);
    weft_blocks output = describe(&trial->output, &arguments->output);
    if (!is_reduction(call->kind)) call->output_blocks = output;
    if (is_reduction(call->kind) && trial->input.count == 0) call->input_blocks = output;
    if (call->source_count)
        call->sources = memcpy(arguments->sources, trial->sources, sizeof trial->sources);
    if (call->target_count)
        call->targets = memcpy(arguments->targets, trial->targets, sizeof trial->targets);
    return arguments;
}

static void destroy_arguments(struct arguments *arguments) {
    for (int i = 0; i < MAX_BLOCKS; i++) {
        if (arguments->input.layouts[i]) OK(weft_layout_free(&arguments->input.layouts[i]));
        if (arguments->output.layouts[i]) OK(weft_layout_free(&arguments->output.layouts[i]));
    }
    explicit_bzero(arguments, sizeof *arguments);
    free(arguments);
}

struct trial *trial_open(weft_team *team, struct recipe recipe) {
    struct trial *trial = zeroed(sizeof *trial);
    *trial = (struct trial){recipe, team, weft_team_rank(team), .size = weft_team_size(team)};
    int second = recipe.second_group;
    trial->first_peer = trial->rank < second ? second : 0;
    trial->peers = second && trial->rank >= second ? second : trial->size - trial->first_peer;
    trial->call = (weft_collective){.struct_size = sizeof trial->call,
                                    .kind = recipe.kind,
                                    .flags = recipe.is_vector ? WEFT_VECTOR : 0,
                                    .second_group = second};
    if (has_root(recipe.kind))
        trial->call.root =
            trial->rank == recipe.root || is_peer(trial, recipe.root) ? recipe.root : WEFT_NO_RANK;
    (is_reduction(recipe.kind) ? reduction_describe : move_describe)(trial);
    if (recipe.form != PERSISTENT) return trial;
    struct arguments *arguments = make_arguments(trial);
    require(trial, weft_collective_prepare(team, &arguments->call, &trial->persistent));
    destroy_arguments(arguments);
    return trial;
}

/* In the short calls, a block in place is given by its address. */
static void *own_place(const struct trial *trial, const struct buffer *all, void *otherwise) {
    if (!(trial->call.flags & WEFT_IN_PLACE)) return otherwise;
    return (char *)address_of(all) + (size_t)trial->rank * trial->recipe.bytes;
}

/* Returns false if this kind and form have no short call. */
static bool make_short_call(struct trial *trial) {
    weft_team *team = trial->team;
    weft_request **request = trial->recipe.form == NONBLOCKING ? &trial->request : NULL;
    void *in = address_of(&trial->input), *out = output_of(trial);
    size_t bytes = trial->recipe.bytes, count = trial->input.blocks[0].count;
    weft_type type = info_of(trial->input.blocks[0].layout).type;
    weft_collective_kind kind = trial->recipe.kind;
    weft_op op = trial->call.op;
    int root = trial->recipe.root;
    weft_status status;
    if (kind == WEFT_BARRIER)
        status = request ? weft_barrier_start(team, request) : weft_barrier(team);
    else if (kind == WEFT_BROADCAST)
        status = request ? weft_broadcast_start(team, root, out, bytes, request)
                         : weft_broadcast(team, root, out, bytes);
    else if (kind == WEFT_ALLREDUCE)
        status = request ? weft_allreduce_start(team, in, out, count, type, op, request)
                         : weft_allreduce(team, in, out, count, type, op);
    else if (kind == WEFT_REDUCE && !request)
        status = weft_reduce(team, root, in, out, count, type, op);
    else if (kind == WEFT_GATHER && !request)
        status = weft_gather(team, root, own_place(trial, &trial->output, in), out, bytes);
    else if (kind == WEFT_SCATTER && !request)
        status = weft_scatter(team, root, in, own_place(trial, &trial->input, out), bytes);
    else if (kind == WEFT_ALLGATHER && !request)
        status = weft_allgather(team, own_place(trial, &trial->output, in), out, bytes);
    else if (kind == WEFT_ALLTOALL && !request)
        status = weft_alltoall(team, trial->recipe.in_place ? out : in, out, bytes);
    else
        return false;
    require(trial, status);
    return true;
}

static bool prefers_short_call(const struct trial *trial) {
    const struct recipe *recipe = &trial->recipe;
    return recipe->is_plain && !recipe->is_vector && !recipe->second_group &&
           !trial->call.combine && draw_own(trial, 4, 3) > 0;
}

void trial_start(struct trial *trial) {
    trial->round++;
    buffer_clear(&trial->input);
    buffer_clear(&trial->output);
    (is_reduction(trial->recipe.kind) ? reduction_fill : move_fill)(trial);
    if (trial->persistent) {
        require(trial, weft_persistent_start(trial->persistent, &trial->request));
        return;
    }
    if (prefers_short_call(trial) && make_short_call(trial)) return;
    struct arguments *arguments = make_arguments(trial);
    require(trial, trial->recipe.form == BLOCKING
                       ? weft_collective_run(trial->team, &arguments->call)
                       : weft_collective_start(trial->team, &arguments->call, &trial->request));
    destroy_arguments(arguments);
}

/* The padding in an element may be copied along with it. */
static bool is_hole(const struct trial *trial, const struct buffer *buffer, size_t index) {
    struct pair {
        double value;
        int index;
    };
    return is_reduction(trial->recipe.kind) && trial->recipe.operand == LOCATION &&
           (index - buffer->origin) % sizeof(struct pair) >= sizeof(double) + sizeof(int);
}

static void compare(const struct trial *trial, const struct buffer *buffer, const char *name,
                    size_t bytes) {
    if (!buffer->memory || memcmp(buffer->memory, buffer->expected, bytes) == 0) return;
    for (size_t i = 0; i < bytes; i++) {
        if (buffer->memory[i] == buffer->expected[i] || is_hole(trial, buffer, i)) continue;
        char what[128];
        snprintf(what, sizeof what, "byte %td of the %s is 0x%02x, not 0x%02x",
                 (ptrdiff_t)(i - buffer->origin), name, buffer->memory[i], buffer->expected[i]);
        fail(trial, what);
    }
}

void trial_finish(struct trial *trial) {
    require(trial, weft_wait(&trial->request, NULL));
    /* After a reduce-scatter in place, nothing is promised of what follows the result. */
    size_t input_bytes = trial->input.bytes;
    const struct block *result = &trial->output.blocks[0];
    if (trial->shares_buffer && trial->recipe.kind == WEFT_REDUCE_SCATTER)
        input_bytes = trial->input.origin + result->count * (size_t)info_of(result->layout).extent;
    compare(trial, &trial->input, "input", input_bytes);
    compare(trial, &trial->output, "output", trial->output.bytes);
}

void trial_close(struct trial *trial) {
    if (trial->persistent) OK(weft_persistent_free(&trial->persistent));
    free(trial->input.memory);
    free(trial->input.expected);
    free(trial->output.memory);
    free(trial->output.expected);
    free(trial);
}
