#include "rma/window/node_segment.h"

#include "base/allocate.h"
#include "collective/collective.h"
#include "rma/window/spare.h"

#include <stdlib.h>

/* The words of which a node's members take the maximum. The sizes are by slot. */
enum { ANY_FAILED, ANY_SPREAD, SIZES };

static size_t members_on_node(weft_team *team) {
    size_t count = 0;
    for (int rank = 0; rank < weft_team_size(team); rank++)
        count += weft_capabilities_to(team->worker, weft_team_job_rank(team, rank))->maps_memory;
    return count;
}

/* A rank without neighbours has its segment to itself, whoever else is on the node. */
static bool shares(const weft_window *window) { return window->neighbour_count > 1; }

static void offer(const weft_window *window, const struct weft_part_info *mine, uint64_t *words) {
    words[ANY_SPREAD] = mine->spread;
    /* A dynamic part's size would overflow the segment of ranks that make another kind. */
    words[SIZES + window->slot] = window->kind == WEFT_WINDOW_DYNAMIC ? 0 : mine->size;
}

static void note_offers(weft_window *window, const uint64_t *words, struct weft_part_info *parts) {
    for (int slot = 0; slot < window->neighbour_count; slot++) {
        if (slot != window->slot) parts[window->neighbours[slot]].size = words[SIZES + slot];
        parts[window->neighbours[slot]].spread = words[ANY_SPREAD];
    }
}

/* `ready` is the window, or null after a failure here. A neighbour's failure sets it to null. */
static weft_status exchange_sizes(weft_team *team, weft_window **ready,
                                  struct weft_part_info *parts) {
    weft_window *window = *ready;
    size_t count = SIZES + members_on_node(team);
    uint64_t *words = weft_allocate_or_die(count * sizeof *words, "making a window");
    words[ANY_FAILED] = !window;
    if (window && shares(window)) offer(window, &parts[window->rank], words);
    weft_status status = weft_team_node_maximum(team, words, count);
    if (status != WEFT_OK || words[ANY_FAILED]) *ready = NULL;
    if (*ready && shares(window)) note_offers(window, words, parts);
    free(words);
    return status;
}

/* Leaves the window with a spare segment only if all neighbours have that one. */
static weft_status agree_on_spare(weft_team *team, weft_window *window,
                                  const struct weft_part_info *parts) {
    if (window) weft_spare_take(window, weft_window_segment_size(window, parts));
    bool takes_part = window && shares(window);
    uint64_t mine = takes_part && window->segment ? window->segment->name : 0;
    uint64_t highest_and_lowest[] = {mine, ~mine};
    weft_status status = weft_team_node_maximum(team, highest_and_lowest, 2);
    if (takes_part && highest_and_lowest[0] != ~highest_and_lowest[1])
        weft_window_drop_segment(window);
    return status;
}

weft_status weft_share_node_segment(weft_team *team, weft_window *window,
                                    struct weft_part_info *parts, weft_status *outcome) {
    struct weft_part_info *mine = &parts[weft_team_rank(team)];
    if (*outcome != WEFT_OK) window = NULL;
    if (window) weft_window_find_neighbours(window);
    weft_status status = exchange_sizes(team, &window, parts);
    if (status == WEFT_OK) status = agree_on_spare(team, window, parts);
    if (status != WEFT_OK) return status;
    if (window) *outcome = weft_window_make_segment(window, parts, mine);
    uint64_t name = window && shares(window) ? mine->node_segment : 0;
    status = weft_team_node_maximum(team, &name, 1);
    if (status != WEFT_OK || !window || *outcome != WEFT_OK) return status;
    if (shares(window)) parts[window->neighbours[0]].node_segment = name;
    *outcome = weft_window_map(window, parts, mine);
    return WEFT_OK;
}
