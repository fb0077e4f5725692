/* What a collective says when it waits long or fails. Ranks are named as in the job. */
#include "collective/schedule.h"
#include "data/kernels.h"

#include <stdio.h>

const char *weft_collective_name(const struct weft_collective *collective) {
    static const char *const names[] = {[WEFT_BARRIER] = "a barrier",
                                        [WEFT_BROADCAST] = "a broadcast",
                                        [WEFT_ALLGATHER] = "an allgather",
                                        [WEFT_ALLREDUCE] = "an allreduce"};
    return names[collective->call.kind];
}

static void explain_mismatch(const struct weft_collective *collective, char *text, size_t size) {
    const struct weft_collective_call *call = &collective->call;
    char arguments[96] = "";
    if (call->kind == WEFT_BROADCAST) {
        snprintf(arguments, sizeof arguments, " of %zu bytes from rank %d", call->count,
                 call->root);
    } else if (call->kind == WEFT_ALLGATHER) {
        snprintf(arguments, sizeof arguments, " of %zu bytes each", call->count);
    } else if (call->kind == WEFT_ALLREDUCE) {
        snprintf(arguments, sizeof arguments, " of %zu %s with operation %d", call->count,
                 weft_types[call->type].name, (int)call->op);
    }
    snprintf(text, size,
             "the ranks disagree on a collective: here it is %s%s, but rank %d of the job made or "
             "heard of another call",
             weft_collective_name(collective), arguments, collective->culprit);
}

static void explain_loss(const struct weft_collective *collective, char *text, size_t size) {
    const struct weft_endpoint *culprit = collective->team->worker->endpoints[collective->culprit];
    const char *name = weft_collective_name(collective);
    if (culprit && culprit->loss) {
        snprintf(text, size, "%s failed: %s", name, culprit->loss);
    } else {
        snprintf(text, size, "%s failed: rank %d of the job says that a rank is lost", name,
                 collective->culprit);
    }
}

void weft_collective_explain_failure(const struct weft_collective *collective, char *text,
                                     size_t size) {
    if (collective->status == WEFT_ERR_MISMATCH) {
        explain_mismatch(collective, text, size);
    } else if (collective->status == WEFT_ERR_NETWORK) {
        explain_loss(collective, text, size);
    } else {
        snprintf(text, size, "no memory for %s", weft_collective_name(collective));
    }
}

/* Ranks as "1, 4-7, 9", cut short with "..." if there are many runs. */
struct rank_list {
    char text[160];
    size_t length;
    int count;
    int first; /* of the run that is not written yet */
    int last;
};

static void end_run(struct rank_list *list) {
    enum { LONGEST_RUN = 32 };
    if (list->count == 0 || list->length >= sizeof list->text) return;
    char *end = list->text + list->length;
    const char *comma = list->length > 0 ? ", " : "";
    size_t room = sizeof list->text - list->length;
    if (room < LONGEST_RUN) {
        snprintf(end, room, ", ...");
        list->length = sizeof list->text;
    } else if (list->first == list->last) {
        list->length += (size_t)snprintf(end, room, "%s%d", comma, list->first);
    } else {
        list->length += (size_t)snprintf(end, room, "%s%d-%d", comma, list->first, list->last);
    }
}

static void add_rank(struct rank_list *list, int rank) {
    if (list->count == 0 || rank != list->last + 1) {
        end_run(list);
        list->first = rank;
    }
    list->last = rank;
    list->count++;
}

static void add_span(struct rank_list *list, const struct weft_rank_map *rank_map,
                     struct weft_positions span) {
    for (int i = 0; i < span.count; i++)
        add_rank(list, weft_rank_map_job_rank_at(rank_map, (span.first + i) % rank_map->size));
}

static void say_who_is_late(const weft_team *team, const char *name, struct rank_list *late,
                            bool all_are_late, char *text, size_t size) {
    end_run(late);
    const char *who = late->count == 1 ? "rank" : all_are_late ? "ranks" : "some of ranks";
    if (late->count == 0) {
        snprintf(text, size, "%s of %d ranks, which is about to end", name, team->rank_map->size);
    } else {
        snprintf(text, size, "%s of %d ranks, which %s %s %s not reached", name,
                 team->rank_map->size, who, late->text, late->count == 1 ? "has" : "have");
    }
}

void weft_node_barrier_describe(void *context, char *text, size_t size) {
    const weft_team *team = context;
    const struct weft_rank_map *rank_map = team->rank_map;
    struct weft_positions node = weft_rank_map_neighbours(rank_map);
    struct rank_list late = {0};
    bool node_is_late = !weft_node_barrier_is_full(team);
    for (int i = 0; node_is_late && i < node.count; i++)
        if (!weft_node_barrier_has_arrived(team, i))
            add_rank(&late, weft_rank_map_job_rank_at(rank_map, node.first + i));
    if (!node_is_late) add_span(&late, rank_map, weft_positions_outside(rank_map, node));
    say_who_is_late(team, "a barrier", &late, node_is_late, text, size);
}

void weft_collective_describe(void *context, char *text, size_t size) {
    const struct weft_collective *collective = context;
    weft_team *team = collective->team;
    /* The oldest is the one that holds up the team's others. */
    if (team->collectives.first)
        collective = WEFT_CONTAINER(team->collectives.first, struct weft_collective, link);
    const struct weft_schedule *schedule = collective->schedule;
    if (schedule->unfinished == 0 && collective->call.kind == WEFT_BARRIER && team->barrier.cell) {
        weft_node_barrier_describe(team, text, size);
        return;
    }
    struct rank_list late = {0};
    for (unsigned i = 0; i < schedule->begun; i++)
        if (!weft_transfer_is_over(&schedule->transfers[i].transfer))
            add_span(&late, team->rank_map, schedule->transfers[i].step->awaited);
    say_who_is_late(team, weft_collective_name(collective), &late, false, text, size);
}
