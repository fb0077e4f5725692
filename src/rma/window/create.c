/* Making and freeing windows. Making one takes two collectives: one inside each node, for its
 * segment, and one that fills each node's table of parts. Every rank takes part in both, whatever
 * has failed. Only if the table shows a failure do they go on to agree on its cause. */
#include "base/error.h"
#include "collective/collective.h"
#include "dispatch/dispatch.h"
#include "rma/epoch/epoch.h"
#include "rma/window/node_segment.h"
#include "rma/window/parts.h"
#include "rma/window/spare.h"
#include "team/draft.h"
#include "team/team.h"

#include <stdio.h>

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
static weft_status prepare(const struct creation *creation, weft_window **made, bool *spread) {
    weft_window_options options = {0};
    weft_status status =
        weft_copy_options(&options, sizeof options, creation->options, creation->call);
    if (status == WEFT_OK) status = check_creation(creation, &options);
    if (status == WEFT_OK)
        status = weft_window_new(creation->team->worker, creation->team->rank_map, made);
    if (status != WEFT_OK) return status;
    weft_window *window = *made;
    window->kind = creation->kind;
    window->worker->rma->windows.borrowing += weft_window_borrows(window);
    window->is_unordered = options.flags & WEFT_WINDOW_UNORDERED;
    if (options.name) snprintf(window->name, sizeof window->name, "\"%.100s\"", options.name);
    struct weft_target *own = weft_own_part(window);
    own->memory = creation->memory;
    own->size = creation->kind == WEFT_WINDOW_DYNAMIC ? UINT64_MAX : creation->bytes;
    own->unit = options.displacement_unit ? options.displacement_unit : 1;
    *spread = options.flags & WEFT_WINDOW_SPREAD;
    status = weft_window_find_neighbours(window);
    if (status == WEFT_OK) weft_fence_choose_way(window);
    return status;
}

/* What the table says, which is the same on all ranks. */
struct summary {
    bool any_failed;
    bool any_lacks_area;
    int odd_rank; /* the first whose kind is not that of rank 0, or 0 */
    uint64_t team_id;
};

static struct summary sum_up(const weft_window *window) {
    struct summary summary = {0};
    uint8_t kind = weft_part_of(window, 0)->kind;
    for (int rank = window->size - 1; rank >= 0; rank--) {
        const struct weft_part_info *part = weft_part_of(window, rank);
        summary.any_failed |= part->unit == 0;
        summary.any_lacks_area |= part->lacks_area;
        summary.team_id = weft_max(summary.team_id, part->team_id);
        if (part->kind != kind) summary.odd_rank = rank;
    }
    return summary;
}

static weft_status exchange_parts(const struct weft_node_step *step, struct weft_team_draft *draft,
                                  struct summary *summary) {
    weft_window *window = step->is_mapped ? step->window : NULL;
    struct weft_part_info mine = {0};
    if (window) {
        mine = weft_parts_offer(window);
        mine.team_id = draft->id;
        mine.lacks_area = !weft_draft_join_area(draft);
    }
    weft_status status = weft_parts_exchange(step->team, step->window, &mine);
    if (status != WEFT_OK) return status;
    if (window) *summary = sum_up(window);
    if (!window || summary->any_failed) return weft_team_agree(step->team, step->outcome);
    draft->id = summary->team_id;
    return summary->odd_rank ? weft_fail_kinds(window, 0, summary->odd_rank) : WEFT_OK;
}

static weft_status build(const struct creation *creation, weft_window **made) {
    struct weft_team_draft draft;
    struct weft_node_step step = {.team = creation->team, .area = &draft.address};
    step.outcome = weft_draft_begin(creation->team, &draft);
    if (step.outcome == WEFT_OK) step.outcome = prepare(creation, made, &step.spread);
    if (step.outcome == WEFT_OK) step.window = *made;
    struct summary summary = {0};
    weft_status status = weft_share_node_segment(&step);
    if (status == WEFT_OK) status = exchange_parts(&step, &draft, &summary);
    if (status == WEFT_OK && (!step.window || !step.is_mapped || summary.any_failed))
        status = weft_fail(WEFT_ERR_MISMATCH, "%s: the ranks disagree on whether it has failed",
                           creation->call);
    weft_team *team = weft_draft_end(&draft, status == WEFT_OK, !summary.any_lacks_area);
    if (!team) return status;
    step.window->team = team;
    step.window->locks.gate.serial = team->id;
    weft_parts_adopt(step.window);
    return WEFT_OK;
}

static weft_status make_window(const struct creation *creation) {
    weft_status status = weft_call_begin(creation->call);
    if (status != WEFT_OK) return status;
    status = weft_team_check(creation->call, creation->team);
    if (status != WEFT_OK) return weft_call_end(status);
    weft_window *window = NULL;
    status = build(creation, &window);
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
