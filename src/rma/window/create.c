/* Making and freeing windows. Every rank goes through every collective step, whatever has failed,
 * and they agree on the outcome at the end. */
#include "base/error.h"
#include "collective/collective.h"
#include "dispatch/dispatch.h"
#include "rma/epoch/epoch.h"
#include "rma/window/mapping.h"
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
                           struct weft_part_info **parts, struct weft_part_info *mine) {
    weft_window_options options = {0};
    weft_status status =
        weft_copy_options(&options, sizeof options, creation->options, creation->call);
    if (status == WEFT_OK) status = check_creation(creation, &options);
    if (status == WEFT_OK)
        status = weft_window_new(creation->team->worker, weft_team_size(creation->team), made);
    if (status != WEFT_OK) return status;
    weft_window *window = *made;
    window->kind = creation->kind;
    window->rank = weft_team_rank(creation->team);
    weft_own_part(window)->memory = creation->memory;
    window->is_unordered = options.flags & WEFT_WINDOW_UNORDERED;
    if (options.name) snprintf(window->name, sizeof window->name, "\"%.100s\"", options.name);
    mine->size = creation->kind == WEFT_WINDOW_DYNAMIC ? UINT64_MAX : creation->bytes;
    mine->unit = options.displacement_unit ? options.displacement_unit : 1;
    mine->window = window->number;
    mine->kind = (uint8_t)creation->kind;
    mine->spread = options.flags & WEFT_WINDOW_SPREAD;
    *parts = malloc((size_t)window->size * sizeof **parts);
    return *parts ? WEFT_OK : weft_fail(WEFT_ERR_NO_MEMORY, "%s: out of memory", creation->call);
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
        target->peer = weft_team_job_rank(window->team, rank);
    }
    return WEFT_OK;
}

static weft_status connect_parts(const char *call, weft_window *window,
                                 struct weft_part_info *parts, struct weft_part_info *mine) {
    weft_status status = weft_team_allgather(window->team, mine, parts, sizeof *mine);
    if (status == WEFT_OK) status = note_parts(call, window, parts);
    if (status != WEFT_OK) return status;
    status = weft_window_make_segment(window, parts, mine);
    weft_status exchange = weft_team_allgather(window->team, mine, parts, sizeof *mine);
    if (exchange != WEFT_OK) return exchange;
    if (status == WEFT_OK) status = weft_window_map(window, parts, mine);
    exchange = weft_team_allgather(window->team, mine, parts, sizeof *mine);
    if (exchange != WEFT_OK) return exchange;
    if (status == WEFT_OK) status = weft_window_choose_methods(window, parts);
    return weft_team_agree(window->team, status);
}

static weft_status make_window(const struct creation *creation) {
    weft_status status = weft_call_begin(creation->call);
    if (status != WEFT_OK) return status;
    status = weft_team_check(creation->call, creation->team);
    if (status != WEFT_OK) return weft_call_end(status);
    weft_window *window = NULL;
    struct weft_part_info *parts = NULL;
    struct weft_part_info mine = {0};
    status = weft_team_agree(creation->team, prepare(creation, &window, &parts, &mine));
    if (status == WEFT_OK) status = weft_team_clone(creation->team, &window->team);
    if (status == WEFT_OK) status = connect_parts(creation->call, window, parts, &mine);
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
    weft_window_destroy(window);
    *handle = NULL;
    return weft_call_end(status);
}
