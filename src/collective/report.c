/* What a collective says when it waits long or fails. Ranks are named as in the job. */
#include "collective/execution.h"

#include <stdio.h>

const char *weft_collective_name(weft_collective_kind kind) {
    static const char *const names[] = {[WEFT_BARRIER] = "a barrier",
                                        [WEFT_BROADCAST] = "a broadcast",
                                        [WEFT_GATHER] = "a gather",
                                        [WEFT_SCATTER] = "a scatter",
                                        [WEFT_ALLGATHER] = "an allgather",
                                        [WEFT_ALLTOALL] = "an all-to-all",
                                        [WEFT_EXCHANGE] = "an exchange with neighbours",
                                        [WEFT_REDUCE] = "a reduce",
                                        [WEFT_ALLREDUCE] = "an allreduce",
                                        [WEFT_REDUCE_SCATTER] = "a reduce-scatter",
                                        [WEFT_SCAN] = "a scan",
                                        [WEFT_EXCLUSIVE_SCAN] = "an exclusive scan"};
    return names[kind];
}

static void describe_size(const struct weft_arguments *arguments, char *text, size_t size) {
    const weft_collective *call = arguments->call;
    const weft_layout *layout = call->input_blocks.layout;
    if (arguments->kernel) {
        snprintf(text, size, " of %zu %s with operation %d", arguments->bytes / arguments->unit,
                 weft_types[layout ? layout->info.type : WEFT_BYTE].name, (int)call->op);
    } else if (arguments->bytes > 0 || call->kind == WEFT_BROADCAST) {
        bool is_each = call->kind != WEFT_BROADCAST && !weft_is_reduction(call->kind) &&
                       !(call->flags & WEFT_VECTOR);
        snprintf(text, size, " of %zu bytes%s", arguments->bytes, is_each ? " each" : "");
    }
}

static void explain_mismatch(const struct weft_execution *execution, char *text, size_t size) {
    const weft_collective *call = execution->arguments.call;
    char amount[96] = "", root[32] = "";
    describe_size(&execution->arguments, amount, sizeof amount);
    bool gives = call->kind == WEFT_BROADCAST || call->kind == WEFT_SCATTER;
    if (weft_has_root(call->kind))
        snprintf(root, sizeof root, " %s rank %d", gives ? "from" : "to", call->root);
    bool skips_blocks =
        call->flags & WEFT_VECTOR || call->kind == WEFT_EXCHANGE || call->kind == WEFT_SCATTER;
    snprintf(
        text, size,
        "the ranks disagree on a collective: here it is %s%s%s, but rank %d of the job made or "
        "heard of another call, or has failed%s",
        weft_collective_name(call->kind), amount, root, execution->culprit,
        skips_blocks ? ", or has an empty block where this rank has none" : "");
}

static void explain_loss(const struct weft_execution *execution, const char *name, char *text,
                         size_t size) {
    const struct weft_endpoint *culprit = execution->team->worker->endpoints[execution->culprit];
    if (culprit && culprit->loss) {
        snprintf(text, size, "%s failed: %s", name, culprit->loss);
    } else {
        snprintf(text, size, "%s failed: rank %d of the job says that a rank is lost", name,
                 execution->culprit);
    }
}

void weft_execution_explain(const struct weft_execution *execution, char *text, size_t size) {
    const char *name = weft_collective_name(execution->arguments.call->kind);
    int culprit = execution->culprit;
    if (execution->status == WEFT_ERR_MISMATCH) {
        explain_mismatch(execution, text, size);
    } else if (execution->status == WEFT_ERR_NETWORK) {
        explain_loss(execution, name, text, size);
    } else if (execution->status == WEFT_ERR_TRUNCATED && culprit >= 0) {
        snprintf(text, size, "in %s, the block from rank %d of the job is longer than its room",
                 name, culprit);
    } else if (execution->status == WEFT_ERR_TRUNCATED) {
        snprintf(text, size, "in %s, a block is longer than its room", name);
    } else if (culprit == execution->team->worker->job.rank) {
        snprintf(text, size, "no memory for %s", name);
    } else {
        snprintf(text, size,
                 "%s failed: rank %d of the job, or one that it waited for, has no memory", name,
                 culprit);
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

/* Those of the node that have not begun the collective. */
static void add_late_members(struct rank_list *list, const struct weft_area *area) {
    for (int member = 0; member < area->hierarchy.count; member++)
        if (!weft_area_has_begun(area, member)) add_rank(list, area->members[member].peer);
}

static void add_awaited(struct rank_list *list, const struct weft_execution *execution) {
    const struct weft_schedule *schedule = execution->schedule;
    const struct weft_area *area = execution->team->area;
    for (size_t i = 0; i < weft_min(schedule->begun, schedule->plan.window); i++) {
        const struct weft_transfer *transfer = &schedule->transfers[i].transfer;
        int peer = transfer->entry.key.peer;
        if (!weft_transfer_is_over(transfer) && (list->count == 0 || peer != list->last))
            add_rank(list, peer);
    }
    if (list->count == 0 && area && schedule->awaited_member >= 0)
        add_rank(list, area->members[schedule->awaited_member].peer);
}

void weft_execution_describe(void *context, char *text, size_t size) {
    const struct weft_execution *execution = context;
    const weft_team *team = execution->team;
    /* The oldest is the one that holds up the team's others. */
    if (team->collectives.first) execution = weft_first_execution(team);
    bool is_under_way = execution->has_begun && !execution->is_over;
    struct rank_list late = {0};
    if (is_under_way && team->area) add_late_members(&late, team->area);
    bool knows_who = late.count > 0;
    if (is_under_way && !knows_who) add_awaited(&late, execution);
    end_run(&late);
    const char *name = weft_collective_name(execution->arguments.call->kind);
    const char *who = late.count == 1 ? "rank" : "ranks";
    int ranks = team->rank_map->size;
    if (late.count == 0) {
        snprintf(text, size, "%s of %d ranks, which is about to end", name, ranks);
    } else if (knows_who) {
        snprintf(text, size, "%s of %d ranks, which %s %s %s not reached", name, ranks, who,
                 late.text, late.count == 1 ? "has" : "have");
    } else {
        snprintf(text, size, "%s of %d ranks, in which %s %s %s late, or waiting for others", name,
                 ranks, who, late.text, late.count == 1 ? "is" : "are");
    }
}
