/* The calls of weft/collective.h, except the persistent ones, which need a team of their own. */
#include "base/settings.h"
#include "collective/collective.h"
#include "dispatch/dispatch.h"

#include <stdio.h>

/* Takes the lock if, and only if, it succeeds. */
static weft_status begin(const char *name, const weft_team *team) {
    weft_status status = weft_call_begin(name);
    if (status != WEFT_OK) return status;
    status = weft_team_check(name, team);
    return status == WEFT_OK ? WEFT_OK : weft_call_end(status);
}

static weft_status run(const char *name, weft_team *team, const weft_collective *call) {
    weft_status status = begin(name, team);
    return status == WEFT_OK ? weft_call_end(weft_team_run(name, team, call)) : status;
}

static weft_status start(const char *name, weft_team *team, const weft_collective *call,
                         weft_request **request) {
    weft_status status = begin(name, team);
    return status == WEFT_OK ? weft_call_end(weft_team_start(name, team, call, request)) : status;
}

static void flush_if_asked(weft_collective_kind kind) {
    if (kind != WEFT_BARRIER || !weft_settings.barrier_flush) return;
    fflush(stdout);
    fflush(stderr);
}

weft_status weft_collective_run(weft_team *team, const weft_collective *collective) {
    weft_collective copy;
    weft_status status = weft_adopt_call(__func__, &collective, &copy);
    if (status != WEFT_OK) return status;
    flush_if_asked(collective->kind);
    return run(__func__, team, collective);
}

weft_status weft_collective_start(weft_team *team, const weft_collective *collective,
                                  weft_request **request) {
    weft_collective copy;
    weft_status status = weft_adopt_call(__func__, &collective, &copy);
    if (status != WEFT_OK) return status;
    flush_if_asked(collective->kind);
    return start(__func__, team, collective, request);
}

weft_status weft_barrier(weft_team *team) {
    flush_if_asked(WEFT_BARRIER);
    weft_status status = begin(__func__, team);
    return status == WEFT_OK ? weft_call_end(weft_team_barrier(team)) : status;
}

weft_status weft_barrier_start(weft_team *team, weft_request **request) {
    flush_if_asked(WEFT_BARRIER);
    return start(__func__, team, &(weft_collective){.kind = WEFT_BARRIER}, request);
}

weft_status weft_broadcast(weft_team *team, int root, void *data, size_t bytes) {
    weft_status status = begin(__func__, team);
    return status == WEFT_OK ? weft_call_end(weft_team_broadcast(team, root, data, bytes)) : status;
}

weft_status weft_broadcast_start(weft_team *team, int root, void *data, size_t bytes,
                                 weft_request **request) {
    weft_collective call = weft_describe_blocks(WEFT_BROADCAST, root, NULL, data, bytes);
    return start(__func__, team, &call, request);
}

weft_status weft_gather(weft_team *team, int root, const void *mine, void *all, size_t bytes) {
    weft_collective call = weft_describe_blocks(WEFT_GATHER, root, mine, all, bytes);
    return run(__func__, team, &call);
}

weft_status weft_scatter(weft_team *team, int root, const void *all, void *mine, size_t bytes) {
    weft_collective call = weft_describe_blocks(WEFT_SCATTER, root, all, mine, bytes);
    return run(__func__, team, &call);
}

weft_status weft_allgather(weft_team *team, const void *mine, void *all, size_t bytes) {
    weft_status status = begin(__func__, team);
    return status == WEFT_OK ? weft_call_end(weft_team_allgather(team, mine, all, bytes)) : status;
}

weft_status weft_alltoall(weft_team *team, const void *source, void *result, size_t bytes) {
    weft_status status = begin(__func__, team);
    if (status != WEFT_OK) return status;
    return weft_call_end(weft_team_alltoall(team, source, result, bytes));
}

weft_status weft_reduce(weft_team *team, int root, const void *source, void *result, size_t count,
                        weft_type type, weft_op op) {
    weft_status status = begin(__func__, team);
    if (status != WEFT_OK) return status;
    return weft_call_end(weft_team_reduce(team, root, source, result, count, type, op));
}

weft_status weft_allreduce(weft_team *team, const void *source, void *result, size_t count,
                           weft_type type, weft_op op) {
    weft_status status = begin(__func__, team);
    if (status != WEFT_OK) return status;
    return weft_call_end(weft_team_allreduce(team, source, result, count, type, op));
}

weft_status weft_allreduce_start(weft_team *team, const void *source, void *result, size_t count,
                                 weft_type type, weft_op op, weft_request **request) {
    weft_collective call = {.kind = WEFT_ALLREDUCE, .input = source, .output = result};
    weft_status status = weft_describe_reduction(__func__, &call, count, type, op);
    return status == WEFT_OK ? start(__func__, team, &call, request) : status;
}
