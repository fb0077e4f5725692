/* Making and freeing windows. Every rank goes through every collective step, whatever has failed,
 * and they agree on the outcome at the end. Only two steps cross the network: gathering the parts,
 * and that agreement. */
#include "base/allocate.h"
#include "base/error.h"
#include "collective/collective.h"
#include "dispatch/dispatch.h"
#include "rma/epoch/epoch.h"
#include "rma/window/node_segment.h"
#include "rma/window/spare.h"
#include "team/team.h"

#include <stdio.h>
#include <stdlib.h>

/* The arguments of any of the four calls. */
struct creation {
    const char *call;
    weft_window_kind kind;
    weft_team *team;
    void *memory;
    size_t bytes;
    const weft_window_options *options;
    void *base; /* where allocated memory's address goes */
    weft_window **result;
};

static weft_status check_creation(const struct creation *creation,
                                  const weft_window_options *options) {
    bool allocates =
        creation->kind == WEFT_WINDOW_ALLOCATED || creation->kind == WEFT_WINDOW_SHARED;
    if (!creation->result || (allocates && !creation->base))
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the place for the %s is null", creation->call,
                         creation->result ? "base" : "window");
    if (creation->kind == WEFT_WINDOW_CREATED && !creation->memory && creation->bytes > 0)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the memory is null, but its size is %zu",
                         creation->call, creation->bytes);
    if (creation->bytes > PTRDIFF_MAX)
        return weft_fail(allocates ? WEFT_ERR_NO_MEMORY : WEFT_ERR_ARGUMENT,
                         "%s: %zu bytes are more than any memory", creation->call, creation->bytes);
    if (options->flags & ~(unsigned)(WEFT_WINDOW_SPREAD | WEFT_WINDOW_UNORDERED))
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: unknown flags %#x", creation->call,
                         options->flags);
    if (creation->kind == WEFT_WINDOW_DYNAMIC && options->displacement_unit > 1)
        return weft_fail(WEFT_ERR_ARGUMENT,
                         "%s: displacements are addresses, so their unit cannot be %zu",
                         creation->call, options->displacement_unit);
    for (int rank = 0;
         creation->kind == WEFT_WINDOW_SHARED && rank < weft_team_size(creation->team); rank++)
        if (!weft_capabilities_to(creation->team->worker, weft_team_job_rank(creation->team, rank))
                 ->maps_memory)
            return weft_fail(WEFT_ERR_ARGUMENT, "%s: rank %d of the team is on another node",
                             creation->call, rank);
    return WEFT_OK;
}

/* Everything that can fail before the first exchange. */
static weft_status prepare(const struct creation *creation, weft_window **made,
                           struct weft_part_info *mine) {
    weft_window_options options = {0};
    weft_status status =
        weft_copy_options(&options, sizeof options, creation->options, creation->call);
    if (status == WEFT_OK) status = check_creation(creation, &options);
    if (status == WEFT_OK)
        status = weft_window_new(creation->team->worker, weft_team_size(creation->team), made);
    if (status != WEFT_OK) return status;
    weft_window *window = *made;
    window->kind = creation->kind;
    window->worker->rma->windows.borrowing += weft_window_borrows(window);
    window->rank = weft_team_rank(creation->team);
    weft_own_part(window)->memory = creation->memory;
    window->is_unordered = options.flags & WEFT_WINDOW_UNORDERED;
    if (options.name) snprintf(window->name, sizeof window->name, "\"%.100s\"", options.name);
    mine->size = creation->kind == WEFT_WINDOW_DYNAMIC ? UINT64_MAX : creation->bytes;
    mine->unit = options.displacement_unit ? options.displacement_unit : 1;
    mine->window = window->number;
    mine->kind = (uint8_t)creation->kind;
    mine->spread = options.flags & WEFT_WINDOW_SPREAD;
    weft_own_part(window)->size = mine->size;
    for (int rank = 0; rank < window->size; rank++)
        window->targets[rank].peer = weft_team_job_rank(creation->team, rank);
    return WEFT_OK;
}

/* Every rank sees the same parts, so if this fails, it fails on all. */
static weft_status note_parts(const char *call, weft_window *window,
                              const struct weft_part_info *parts) {
    for (int rank = 0; rank < window->size; rank++) {
        if (parts[rank].kind != parts[0].kind)
            return weft_fail(WEFT_ERR_MISMATCH,
                             "%s: ranks 0 and %d of the team make different kinds of window", call,
                             rank);
        struct weft_target *target = &window->targets[rank];
        target->size = parts[rank].size;
        target->unit = parts[rank].unit;
        target->window = parts[rank].window;
    }
    return WEFT_OK;
}

static weft_status connect_parts(const char *call, weft_window *window,
                                 const struct weft_part_info *parts) {
    for (int rank = 0; rank < window->size; rank++)
        if (parts[rank].has_failed) return WEFT_OK; /* that rank reports why */
    weft_fence_choose_way(window);
    weft_status status = note_parts(call, window, parts);
    return status == WEFT_OK ? weft_window_choose_methods(window, parts) : status;
}

/* Making the window's own team doubles as the agreement, after which all ranks can serve it. */
static weft_status agree(weft_team *parent, weft_window *window, weft_status mine) {
    weft_team *team = NULL;
    if (mine == WEFT_OK) {
        team = weft_team_new(parent->worker, weft_rank_map_retain(parent->rank_map));
        if (!team) mine = weft_fail_team_memory(weft_team_size(parent));
    }
    if (team) team->has_only_small_collectives = true;
    return weft_team_establish(parent, team, mine, window ? &window->team : NULL);
}

static weft_status build(const struct creation *creation, struct weft_part_info *parts,
                         weft_window **made) {
    weft_team *team = creation->team;
    struct weft_part_info *mine = &parts[weft_team_rank(team)];
    weft_status status = prepare(creation, made, mine);
    weft_status exchange = weft_share_node_segment(team, *made, parts, &status);
    mine->has_failed = status != WEFT_OK;
    if (exchange == WEFT_OK) exchange = weft_team_allgather(team, mine, parts, sizeof *mine);
    if (exchange != WEFT_OK) return exchange;
    if (status == WEFT_OK) status = connect_parts(creation->call, *made, parts);
    return agree(team, *made, status);
}

static weft_status make_window(const struct creation *creation) {
    weft_status status = weft_call_begin(creation->call);
    if (status != WEFT_OK) return status;
    status = weft_team_check(creation->call, creation->team);
    if (status != WEFT_OK) return weft_call_end(status);
    weft_window *window = NULL;
    /* Without this memory a rank could not even tell the others that it has failed. */
    struct weft_part_info *parts = weft_allocate_or_die(
        (size_t)weft_team_size(creation->team) * sizeof *parts, "making a window");
    status = build(creation, parts, &window);
    free(parts);
    if (status != WEFT_OK) {
        if (window) weft_window_destroy(window);
        if (creation->result) *creation->result = NULL;
        return weft_call_end(status);
    }
    weft_window_seal(window);
    if (creation->base) memcpy(creation->base, &weft_own_part(window)->memory, sizeof(void *));
    *creation->result = window;
    return weft_call_end(WEFT_OK);
}

weft_status weft_window_allocate(weft_team *team, size_t bytes, const weft_window_options *options,
                                 void *base, weft_window **window) {
    return make_window(&(struct creation){"weft_window_allocate", WEFT_WINDOW_ALLOCATED, team, NULL,
                                          bytes, options, base, window});
}

weft_status weft_window_create(weft_team *team, void *memory, size_t bytes,
                               const weft_window_options *options, weft_window **window) {
    return make_window(&(struct creation){"weft_window_create", WEFT_WINDOW_CREATED, team, memory,
                                          bytes, options, NULL, window});
}

weft_status weft_window_allocate_shared(weft_team *team, size_t bytes,
                                        const weft_window_options *options, void *base,
                                        weft_window **window) {
    return make_window(&(struct creation){"weft_window_allocate_shared", WEFT_WINDOW_SHARED, team,
                                          NULL, bytes, options, base, window});
}

weft_status weft_window_create_dynamic(weft_team *team, const weft_window_options *options,
                                       weft_window **window) {
    return make_window(&(struct creation){"weft_window_create_dynamic", WEFT_WINDOW_DYNAMIC, team,
                                          NULL, 0, options, NULL, window});
}

weft_status weft_window_free(weft_window **handle) {
    const char *call = "weft_window_free";
    weft_window *window = handle ? *handle : NULL;
    weft_status status = weft_window_begin(call, window);
    if (status != WEFT_OK) return status;
    status = weft_epoch_check_idle(call, window);
    if (status == WEFT_OK) status = weft_epoch_check_unposted(call, window);
    if (status != WEFT_OK) return weft_call_end(status);
    weft_epoch_begin_change(window);
    status = weft_team_barrier(window->team);
    if (status == WEFT_OK) weft_spare_keep(window);
    weft_window_destroy(window);
    *handle = NULL;
    return weft_call_end(status);
}
