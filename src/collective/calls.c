/* The calls of weft/collective.h. */
#include "weft/collective.h"

#include "base/error.h"
#include "base/settings.h"
#include "collective/collective.h"
#include "collective/schedule.h"
#include "data/kernels.h"
#include "dispatch/dispatch.h"

#include <stdio.h>

struct invocation {
    const char *name;
    weft_team *team;
    struct weft_collective_call call;
    const void *input;
    void *output;
};

static weft_status check_reduction(const char *name, const struct weft_collective_call *call) {
    if (!weft_kernel_for(call->type, call->op)) return weft_fail_kernel(name, call->type, call->op);
    if (call->op == WEFT_REPLACE || call->op == WEFT_NO_OP)
        return weft_fail(WEFT_ERR_OPERATION, "%s: WEFT_REPLACE and WEFT_NO_OP are for windows only",
                         name);
    return WEFT_OK;
}

static weft_status check_buffers(const struct invocation *invocation) {
    const struct weft_collective_call *call = &invocation->call;
    size_t unit = call->kind == WEFT_ALLREDUCE   ? weft_types[call->type].extent
                  : call->kind == WEFT_ALLGATHER ? (size_t)invocation->team->rank_map->size
                                                 : 1;
    size_t bytes;
    if (__builtin_mul_overflow(call->count, unit, &bytes) || bytes > INT64_MAX)
        return weft_fail(WEFT_ERR_LIMIT, "%s: the size of the data does not fit in 63 bits",
                         invocation->name);
    if (bytes > 0 && (!invocation->input || !invocation->output))
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: a buffer is null", invocation->name);
    uintptr_t input = (uintptr_t)invocation->input, output = (uintptr_t)invocation->output;
    if (call->kind == WEFT_ALLREDUCE && input != output &&
        (input < output ? output - input : input - output) < bytes)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the source and the result overlap in part",
                         invocation->name);
    return WEFT_OK;
}

static weft_status check(const struct invocation *invocation) {
    const struct weft_collective_call *call = &invocation->call;
    weft_status status = weft_team_check(invocation->name, invocation->team);
    if (status != WEFT_OK || call->kind == WEFT_BARRIER) return status;
    if (call->root < 0 || call->root >= invocation->team->rank_map->size)
        return weft_fail_rank(invocation->name, "root", invocation->team, call->root);
    if (call->kind == WEFT_ALLREDUCE) status = check_reduction(invocation->name, call);
    return status == WEFT_OK ? check_buffers(invocation) : status;
}

static weft_status run(const struct invocation *invocation) {
    weft_status status = weft_call_begin(invocation->name);
    if (status != WEFT_OK) return status;
    status = check(invocation);
    if (status != WEFT_OK) return weft_call_end(status);
    return weft_call_end(weft_collective_run(invocation->team, &invocation->call, invocation->input,
                                             invocation->output));
}

static weft_status start(const struct invocation *invocation, weft_request **request) {
    weft_status status = weft_call_begin(invocation->name);
    if (status != WEFT_OK) return status;
    status = check(invocation);
    if (status == WEFT_OK && !request)
        status =
            weft_fail(WEFT_ERR_ARGUMENT, "%s: the place for the request is null", invocation->name);
    if (status != WEFT_OK) return weft_call_end(status);
    return weft_call_end(weft_collective_start(invocation->team, &invocation->call,
                                               invocation->input, invocation->output, request));
}

static void flush_if_asked(void) {
    if (!weft_settings.barrier_flush) return;
    fflush(stdout);
    fflush(stderr);
}

weft_status weft_barrier(weft_team *team) {
    flush_if_asked();
    weft_status status = weft_call_begin(__func__);
    if (status != WEFT_OK) return status;
    status = weft_team_check(__func__, team);
    return weft_call_end(status == WEFT_OK ? weft_team_barrier(team) : status);
}

weft_status weft_barrier_start(weft_team *team, weft_request **request) {
    flush_if_asked();
    return start(&(struct invocation){.name = __func__, .team = team, .call.kind = WEFT_BARRIER},
                 request);
}

weft_status weft_broadcast(weft_team *team, int root, void *data, size_t bytes) {
    struct weft_collective_call call = {.kind = WEFT_BROADCAST, .root = root, .count = bytes};
    return run(&(struct invocation){__func__, team, call, data, data});
}

weft_status weft_broadcast_start(weft_team *team, int root, void *data, size_t bytes,
                                 weft_request **request) {
    struct weft_collective_call call = {.kind = WEFT_BROADCAST, .root = root, .count = bytes};
    return start(&(struct invocation){__func__, team, call, data, data}, request);
}

weft_status weft_allgather(weft_team *team, const void *mine, void *all, size_t bytes) {
    struct weft_collective_call call = {.kind = WEFT_ALLGATHER, .count = bytes};
    return run(&(struct invocation){__func__, team, call, mine, all});
}

weft_status weft_allreduce(weft_team *team, const void *source, void *result, size_t count,
                           weft_type type, weft_op op) {
    struct weft_collective_call call = {WEFT_ALLREDUCE, .count = count, .type = type, .op = op};
    return run(&(struct invocation){__func__, team, call, source, result});
}

weft_status weft_allreduce_start(weft_team *team, const void *source, void *result, size_t count,
                                 weft_type type, weft_op op, weft_request **request) {
    struct weft_collective_call call = {WEFT_ALLREDUCE, .count = count, .type = type, .op = op};
    return start(&(struct invocation){__func__, team, call, source, result}, request);
}
