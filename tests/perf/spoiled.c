/* Stands between weft-perf and the library, and leaves out the end of every larger transfer. */
#include <stdlib.h>
#include <string.h>
#include <weft.h>

enum { SMALLEST_SPOILED = 16 };

__typeof__(weft_put) __real_weft_put, __wrap_weft_put;
__typeof__(weft_get) __real_weft_get, __wrap_weft_get;
__typeof__(weft_accumulate) __real_weft_accumulate, __wrap_weft_accumulate;
__typeof__(weft_send) __real_weft_send, __wrap_weft_send;
__typeof__(weft_am_send) __real_weft_am_send, __wrap_weft_am_send;
__typeof__(weft_gather) __real_weft_gather, __wrap_weft_gather;
__typeof__(weft_scatter) __real_weft_scatter, __wrap_weft_scatter;
__typeof__(weft_alltoall) __real_weft_alltoall, __wrap_weft_alltoall;
__typeof__(weft_reduce) __real_weft_reduce, __wrap_weft_reduce;
__typeof__(weft_allreduce_start) __real_weft_allreduce_start, __wrap_weft_allreduce_start;
__typeof__(weft_collective_run) __real_weft_collective_run, __wrap_weft_collective_run;
__typeof__(weft_collective_prepare) __real_weft_collective_prepare, __wrap_weft_collective_prepare;

static size_t shortened(size_t bytes) { return bytes >= SMALLEST_SPOILED ? bytes - 1 : bytes; }

/* The counters of the lock tests are single words, of which this loses one. */
weft_status __wrap_weft_put(weft_window *window, int target, uint64_t displacement,
                            const void *source, size_t bytes) {
    static bool has_lost_one;
    if (bytes == 8 && !has_lost_one) {
        has_lost_one = true;
        return WEFT_OK;
    }
    return __real_weft_put(window, target, displacement, source, shortened(bytes));
}

weft_status __wrap_weft_get(weft_window *window, int target, uint64_t displacement, void *result,
                            size_t bytes) {
    return __real_weft_get(window, target, displacement, result, shortened(bytes));
}

weft_status __wrap_weft_accumulate(weft_window *window, int target, uint64_t displacement,
                                   const void *source, size_t count, weft_type type, weft_op op) {
    return __real_weft_accumulate(window, target, displacement, source, count - 1, type, op);
}

weft_status __wrap_weft_send(weft_team *team, int target, int tag, const void *data, size_t bytes) {
    return __real_weft_send(team, target, tag, data, shortened(bytes));
}

weft_status __wrap_weft_am_send(int target, unsigned id, const uint64_t *arguments,
                                size_t argument_count, const void *payload, size_t payload_size) {
    char *copy = calloc(1, payload_size);
    memcpy(copy, payload, shortened(payload_size));
    weft_status status =
        __real_weft_am_send(target, id, arguments, argument_count, copy, payload_size);
    free(copy);
    return status;
}

/* Where shorter blocks would lie elsewhere, the last byte of a block is spoiled instead. */
static weft_status spoil_end(weft_status status, void *result, size_t bytes) {
    ((char *)result)[bytes - 1] ^= 1;
    return status;
}

weft_status __wrap_weft_gather(weft_team *team, int root, const void *mine, void *all,
                               size_t bytes) {
    return spoil_end(__real_weft_gather(team, root, mine, all, bytes), all,
                     bytes * (size_t)weft_team_size(team));
}

weft_status __wrap_weft_scatter(weft_team *team, int root, const void *all, void *mine,
                                size_t bytes) {
    return spoil_end(__real_weft_scatter(team, root, all, mine, bytes), mine, bytes);
}

weft_status __wrap_weft_alltoall(weft_team *team, const void *source, void *result, size_t bytes) {
    return spoil_end(__real_weft_alltoall(team, source, result, bytes), result,
                     bytes * (size_t)weft_team_size(team));
}

weft_status __wrap_weft_reduce(weft_team *team, int root, const void *source, void *result,
                               size_t count, weft_type type, weft_op op) {
    return __real_weft_reduce(team, root, source, result, count - 1, type, op);
}

weft_status __wrap_weft_allreduce_start(weft_team *team, const void *source, void *result,
                                        size_t count, weft_type type, weft_op op,
                                        weft_request **request) {
    return __real_weft_allreduce_start(team, source, result, count - 1, type, op, request);
}

weft_status __wrap_weft_collective_run(weft_team *team, const weft_collective *collective) {
    const weft_blocks *blocks = &collective->input_blocks;
    size_t bytes = blocks->count * (blocks->layout ? sizeof(uint64_t) : 1);
    return spoil_end(__real_weft_collective_run(team, collective), collective->output, bytes);
}

weft_status __wrap_weft_collective_prepare(weft_team *team, const weft_collective *collective,
                                           weft_persistent **persistent) {
    weft_collective shorter = *collective;
    shorter.input_blocks.count--;
    return __real_weft_collective_prepare(team, &shorter, persistent);
}
