/* From a call's arguments to its execution. */
#include "base/error.h"
#include "collective/collective.h"
#include "collective/execution.h"
#include "collective/shortcut.h"

/* Finishes what a short cut has left. */
static weft_status run_after(enum weft_shortcut shortcut, const char *name, weft_team *team,
                             const weft_collective *call) {
    bool has_posted = shortcut == WEFT_SHORTCUT_POSTED;
    struct weft_pending *kept = weft_recall(team, call);
    if (kept) return weft_pending_run(kept, has_posted);
    struct weft_arguments arguments;
    weft_status status = weft_arguments_check(&arguments, name, call, team->rank_map);
    if (status != WEFT_OK) return status;
    kept = weft_remember(team, &arguments);
    return kept ? weft_pending_run(kept, has_posted) : weft_execute(team, &arguments, has_posted);
}

weft_status weft_team_run(const char *name, weft_team *team, const weft_collective *call) {
    return run_after(WEFT_SHORTCUT_DECLINED, name, team, call);
}

weft_status weft_team_start(const char *name, weft_team *team, const weft_collective *call,
                            weft_request **request) {
    if (!request)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the place for the request is null", name);
    struct weft_pending *pending = weft_recall(team, call);
    if (pending) return weft_pending_start(pending, request);
    struct weft_arguments arguments;
    weft_status status = weft_arguments_check(&arguments, name, call, team->rank_map);
    if (status != WEFT_OK) return status;
    pending = weft_remember(team, &arguments);
    if (!pending) pending = weft_pending_new(team, &arguments);
    if (pending) return weft_pending_start(pending, request);
    return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for %s", weft_collective_name(call->kind));
}

weft_status weft_adopt_call(const char *name, const weft_collective **call, weft_collective *copy) {
    if (!*call) return weft_fail(WEFT_ERR_ARGUMENT, "%s: the collective is null", name);
    if ((*call)->struct_size == sizeof *copy) return WEFT_OK;
    weft_status status = weft_copy_options(copy, sizeof *copy, *call, "weft_collective");
    *call = copy;
    return status;
}

weft_status weft_describe_reduction(const char *name, weft_collective *call, size_t count,
                                    weft_type type, weft_op op) {
    call->input_blocks = (weft_blocks){count, .layout = weft_layout_of(type)};
    call->op = op;
    return call->input_blocks.layout ? WEFT_OK : weft_fail_kernel(name, type, op);
}

weft_status weft_team_barrier(weft_team *team) {
    static const weft_collective call = {.kind = WEFT_BARRIER};
    enum weft_shortcut shortcut = weft_shortcut_barrier(team);
    if (shortcut == WEFT_SHORTCUT_DONE) return WEFT_OK;
    return run_after(shortcut, "weft_barrier", team, &call);
}

weft_status weft_team_broadcast(weft_team *team, int root, void *data, size_t bytes) {
    enum weft_shortcut shortcut = weft_shortcut_broadcast(team, root, data, bytes);
    if (shortcut == WEFT_SHORTCUT_DONE) return WEFT_OK;
    weft_collective call = {
        .kind = WEFT_BROADCAST, .root = root, .output = data, .output_blocks.count = bytes};
    return run_after(shortcut, "weft_broadcast", team, &call);
}

weft_status weft_team_allgather(weft_team *team, const void *mine, void *all, size_t bytes) {
    enum weft_shortcut shortcut = weft_shortcut_allgather(team, mine, all, bytes);
    if (shortcut == WEFT_SHORTCUT_DONE) return WEFT_OK;
    weft_collective call = weft_describe_blocks(WEFT_ALLGATHER, 0, mine, all, bytes);
    return run_after(shortcut, "weft_allgather", team, &call);
}

weft_status weft_team_alltoall(weft_team *team, const void *source, void *result, size_t bytes) {
    enum weft_shortcut shortcut = weft_shortcut_alltoall(team, source, result, bytes);
    if (shortcut == WEFT_SHORTCUT_DONE) return WEFT_OK;
    weft_collective call = weft_describe_blocks(WEFT_ALLTOALL, 0, source, result, bytes);
    if (source == result && bytes > 0) call.flags = WEFT_IN_PLACE;
    return run_after(shortcut, "weft_alltoall", team, &call);
}

weft_status weft_team_allreduce(weft_team *team, const void *source, void *result, size_t count,
                                weft_type type, weft_op op) {
    enum weft_shortcut shortcut = weft_shortcut_allreduce(team, source, result, count, type, op);
    if (shortcut == WEFT_SHORTCUT_DONE) return WEFT_OK;
    const char *name = "weft_allreduce";
    weft_collective call = {.kind = WEFT_ALLREDUCE, .input = source, .output = result};
    weft_status status = weft_describe_reduction(name, &call, count, type, op);
    return status == WEFT_OK ? run_after(shortcut, name, team, &call) : status;
}

weft_status weft_team_reduce(weft_team *team, int root, const void *source, void *result,
                             size_t count, weft_type type, weft_op op) {
    if (weft_shortcut_reduce(team, root, source, result, count, type, op) == WEFT_SHORTCUT_DONE)
        return WEFT_OK;
    const char *name = "weft_reduce";
    weft_collective call = {.kind = WEFT_REDUCE, .root = root, .input = source, .output = result};
    weft_status status = weft_describe_reduction(name, &call, count, type, op);
    return status == WEFT_OK ? weft_team_run(name, team, &call) : status;
}

weft_status weft_team_sum(weft_team *team, uint64_t *values, size_t count) {
    return weft_team_allreduce(team, values, values, count, WEFT_UINT64, WEFT_SUM);
}

/* The arguments point to `call`. */
static weft_status describe_node_maximum(const weft_team *team, uint64_t *values, size_t count,
                                         weft_collective *call, struct weft_arguments *arguments) {
    const char *name = "weft_team_node_maximum";
    *call = (weft_collective){.kind = WEFT_ALLREDUCE, .input = values, .output = values};
    weft_describe_reduction(name, call, count, WEFT_UINT64, WEFT_MAX);
    weft_status status = weft_arguments_check(arguments, name, call, team->rank_map);
    arguments->within_node = team->rank_map->group_count > 1;
    return status;
}

weft_status weft_team_node_maximum(weft_team *team, uint64_t *values, size_t count) {
    if (team->rank_map->group_count == 1)
        return weft_team_allreduce(team, values, values, count, WEFT_UINT64, WEFT_MAX);
    weft_collective call;
    struct weft_arguments arguments;
    weft_status status = describe_node_maximum(team, values, count, &call, &arguments);
    return status == WEFT_OK ? weft_execute(team, &arguments, false) : status;
}

weft_status weft_team_node_maximum_start(weft_team *team, uint64_t *values, size_t count,
                                         weft_request **request) {
    weft_collective call;
    struct weft_arguments arguments;
    weft_status status = describe_node_maximum(team, values, count, &call, &arguments);
    if (status != WEFT_OK) return status;
    struct weft_pending *pending = weft_pending_new(team, &arguments);
    if (pending) return weft_pending_start(pending, request);
    return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for %s", weft_collective_name(call.kind));
}

weft_status weft_team_allgather_to_nodes(weft_team *team, const void *mine, void *table,
                                         size_t bytes) {
    enum { UNLIKE_ANY_ALLGATHER = 1 };
    weft_collective call = weft_describe_blocks(WEFT_ALLGATHER, 0, mine, table, bytes);
    struct weft_arguments arguments = {
        .call = &call,
        .input.blocks = 1,
        .bytes = bytes,
        .unit = 1,
        .signature = weft_signature(WEFT_ALLGATHER, bytes, UNLIKE_ANY_ALLGATHER),
        .to_nodes = true};
    return weft_execute(team, &arguments, false);
}
