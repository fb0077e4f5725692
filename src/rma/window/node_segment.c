#include "rma/window/node_segment.h"

#include "base/allocate.h"
#include "collective/collective.h"
#include "message/operation.h"
#include "rma/window/spare.h"

#include <stdlib.h>

/* In the parent's space for creations, where the program's tags are never negative. */
enum { SEGMENT_TAG = -2 };

/* The node's members take the maximum of each word, which hands round those that only one fills. */
struct words {
    uint64_t any_failed;
    struct weft_area_address area;
    uint64_t spares[WEFT_SPARE_SEGMENTS];
    uint64_t inverted_spares[WEFT_SPARE_SEGMENTS];
    struct weft_part_offer offers[]; /* in the order of the rank map's row */
};

static int member_of(const struct weft_rank_map *map, int rank) {
    return map->positions[rank] - map->group_starts[map->group];
}

static void offer(const struct weft_node_step *step, struct weft_spare_segments *claimed,
                  struct words *words) {
    weft_window *window = step->window;
    words->offers[member_of(window->rank_map, window->rank)] =
        weft_window_make_offer(window, step->spread);
    weft_spares_claim(window, claimed);
    for (size_t i = 0; i < WEFT_SPARE_SEGMENTS; i++) {
        words->spares[i] = i < claimed->count ? claimed->kept[i].segment->name : 0;
        words->inverted_spares[i] = ~words->spares[i];
    }
}

/* A bit for each claimed spare that all neighbours have. */
static unsigned common_spares(const weft_window *window, const struct words *words) {
    unsigned common = 0;
    for (size_t i = 0; i < WEFT_SPARE_SEGMENTS; i++)
        if (window->neighbour_count == 1 || words->spares[i] == ~words->inverted_spares[i])
            common |= 1U << i;
    return common;
}

weft_status weft_fail_kinds(const weft_window *window, int first, int second) {
    return weft_fail(WEFT_ERR_MISMATCH,
                     "window %s: ranks %d and %d of the team make different kinds of window",
                     window->name, first, second);
}

static weft_status check_kinds(const weft_window *window, const struct words *words) {
    const struct weft_rank_map *map = window->rank_map;
    const int *members = &map->row[map->group_starts[map->group]];
    for (int i = 1; i < weft_rank_map_group_size(map, map->group); i++)
        if (words->offers[i].kind != words->offers[0].kind)
            return weft_fail_kinds(window, members[0], members[i]);
    return WEFT_OK;
}

static weft_status pass_name(weft_team *team, int rank, bool is_send, uint64_t *name) {
    struct weft_message_op operation;
    weft_message_op_address(&operation, team, rank, SEGMENT_TAG, is_send);
    operation.transfer.entry.key.context = team->id + WEFT_SPACE_CREATION;
    return weft_message_op_run(&operation, name, sizeof *name, NULL);
}

/* The first neighbour tells the others the name of the segment that it has made, or 0. */
static weft_status hand_over(weft_team *team, const weft_window *window, uint64_t *name) {
    if (window->slot != 0) return pass_name(team, window->neighbours[0], false, name);
    weft_status status = WEFT_OK;
    for (int slot = 1; status == WEFT_OK && slot < window->neighbour_count; slot++)
        status = pass_name(team, window->neighbours[slot], true, name);
    return status;
}

static weft_status map_segment(struct weft_node_step *step, const struct weft_part_offer *offers) {
    weft_window *window = step->window;
    if (window->slot == 0) step->outcome = weft_window_make_segment(window, offers);
    uint64_t name = window->segment ? window->segment->name : 0;
    weft_status status = window->has_used_segment ? WEFT_OK : hand_over(step->team, window, &name);
    if (status != WEFT_OK || name == 0) return status; /* the first neighbour reports why */
    step->outcome = weft_window_map(window, offers, name);
    step->is_mapped = step->outcome == WEFT_OK;
    return WEFT_OK;
}

static weft_status follow_offers(struct weft_node_step *step, struct weft_spare_segments *claimed,
                                 const struct words *words) {
    weft_window *window = step->window;
    struct weft_part_offer *offers =
        weft_allocate_or_die((size_t)window->neighbour_count * sizeof *offers, "making a window");
    for (int slot = 0; slot < window->neighbour_count; slot++)
        offers[slot] = words->offers[member_of(window->rank_map, window->neighbours[slot])];
    weft_spares_choose(window, claimed, common_spares(window, words),
                       weft_window_segment_size(window, offers));
    weft_status status = map_segment(step, offers);
    free(offers);
    return status;
}

weft_status weft_share_node_segment(struct weft_node_step *step) {
    const struct weft_rank_map *map = step->team->rank_map;
    size_t bytes = sizeof(struct words) + (size_t)weft_rank_map_group_size(map, map->group) *
                                              sizeof(struct weft_part_offer);
    struct words *words = weft_allocate_or_die(bytes, "making a window");
    struct weft_spare_segments claimed = {0};
    words->any_failed = !step->window;
    words->area = *step->area;
    if (step->window) offer(step, &claimed, words);
    weft_status status =
        weft_team_node_maximum(step->team, (uint64_t *)words, bytes / sizeof(uint64_t));
    *step->area = words->area;
    bool goes_on = step->window && status == WEFT_OK && !words->any_failed;
    if (goes_on) step->outcome = check_kinds(step->window, words);
    if (goes_on && step->outcome == WEFT_OK) {
        status = follow_offers(step, &claimed, words);
    } else if (step->window) {
        weft_spares_choose(step->window, &claimed, 0, 0);
    }
    free(words);
    return status;
}
