#include "collective/table.h"

#include "base/error.h"
#include "collective/algorithms/algorithms.h"

#include <stdio.h>
#include <strings.h>

/* What can be true of a collective. */
enum {
    SHARED = 1,   /* its ranks are on one node, and have an area there */
    BY_NODE = 2,  /* the plan is not by rank */
    COMMUTES = 4, /* its operation does */
    EVEN = 8,     /* all ranks know the one size of its blocks */
    VECTOR = 16
};

static unsigned traits_of(const struct weft_plan *plan) {
    const weft_collective *call = plan->arguments->call;
    unsigned traits = call->flags & WEFT_VECTOR ? VECTOR : EVEN;
    if (weft_commutes(call)) traits |= COMMUTES;
    if (plan->by_rank) return traits;
    bool is_local = plan->site.rank_map->group_count == 1 || plan->arguments->within_node;
    return traits | BY_NODE | (plan->site.hierarchy && is_local ? SHARED : 0);
}

static size_t bytes_of(const struct weft_plan *plan) { return plan->arguments->bytes; }
static size_t ranks_of(const struct weft_plan *plan) { return (size_t)plan->site.rank_map->size; }
static size_t leaders_of(const struct weft_plan *plan) { return (size_t)weft_leader_count(plan); }

/* Cutting an array into shares doubles the rounds, and pays once bytes cost more than rounds. */
static bool is_long(const struct weft_plan *plan) {
    return leaders_of(plan) > 1 && bytes_of(plan) >= (leaders_of(plan) > 2 ? 32 << 10 : 256 << 10);
}

/* With a root, two leaders gain nothing from shares. */
static bool is_long_from_root(const struct weft_plan *plan) {
    return leaders_of(plan) > 2 && bytes_of(plan) >= 64 << 10;
}

/* Between two members, sharing the work saves none, unless it is the program's. */
static bool is_little_for_each(const struct weft_plan *plan) {
    return bytes_of(plan) <= WEFT_SHORTCUT_BYTES ||
           (ranks_of(plan) == 2 && (!plan->arguments->call->combine || bytes_of(plan) <= 8192));
}

static bool fills_a_ring(const struct weft_plan *plan) {
    return ranks_of(plan) == 2 || weft_is_worth_sharing(plan->site.hierarchy, bytes_of(plan));
}

static bool is_tiny_among_odd_leaders(const struct weft_plan *plan) {
    size_t leaders = leaders_of(plan);
    return !weft_is_power_of_two(leaders) && leaders <= 128 && bytes_of(plan) > 0 &&
           bytes_of(plan) <= 4096 / leaders;
}

static bool spans_nodes(const struct weft_plan *plan) { return leaders_of(plan) > 1; }

static bool is_little_in_all(const struct weft_plan *plan) {
    return weft_suits_flat_scan(bytes_of(plan), plan->site.rank_map->size);
}

/* A chain needs about as many pieces as it has links. */
static bool fills_a_chain(const struct weft_plan *plan) {
    return bytes_of(plan) / leaders_of(plan) >= 64 << 10;
}

static bool is_small_gather(const struct weft_plan *plan) {
    return bytes_of(plan) <= WEFT_SMALL_GATHER || !spans_nodes(plan);
}

/* In a smaller team, a survey costs more than the messages that it can save. */
static bool has_many_ranks(const struct weft_plan *plan) { return ranks_of(plan) > 32; }

/* A scatter follows its survey down the same tree, so it loses only one message's time. */
static bool has_several_ranks(const struct weft_plan *plan) {
    return ranks_of(plan) > 8 || (spans_nodes(plan) && ranks_of(plan) >= 3 * leaders_of(plan));
}

/* In place, or with the ranks in another order, only the direct way needs no copy of a buffer. */
static bool may_copy_input(const struct weft_plan *plan) {
    bool copies =
        plan->arguments->call->flags & WEFT_IN_PLACE || !plan->site.rank_map->in_rank_order;
    return !copies || bytes_of(plan) <= (1 << 20) / ranks_of(plan);
}

static bool suits_leaders(const struct weft_plan *plan) {
    return weft_alltoall_suits_leaders(plan, bytes_of(plan));
}

static bool suits_bruck(const struct weft_plan *plan) {
    return ranks_of(plan) > 8 && bytes_of(plan) <= WEFT_SMALL_ALLTOALL;
}

const struct weft_algorithm weft_algorithms[] = {
    {"barrier_shared", weft_barrier_shared, SHARED, NULL, WEFT_BARRIER},
    {"barrier_dissemination", weft_barrier_dissemination, 0, NULL, WEFT_BARRIER},

    {"allreduce_shared", weft_allreduce_shared, SHARED, is_little_for_each, WEFT_ALLREDUCE},
    {"allreduce_ring", weft_allreduce_ring, SHARED, fills_a_ring, WEFT_ALLREDUCE},
    {"allreduce_circulant", weft_allreduce_circulant, COMMUTES, is_long, WEFT_ALLREDUCE},
    {"allreduce_gather", weft_allreduce_gather, 0, is_tiny_among_odd_leaders, WEFT_ALLREDUCE},
    {"allreduce_doubling", weft_allreduce_doubling, 0, NULL, WEFT_ALLREDUCE},

    {"broadcast_scatter", weft_broadcast_scatter, 0, is_long_from_root, WEFT_BROADCAST},
    {"broadcast_tree", weft_broadcast_tree, 0, NULL, WEFT_BROADCAST},

    {"reduce_circulant", weft_reduce_circulant, COMMUTES, is_long_from_root, WEFT_REDUCE},
    {"reduce_tree", weft_reduce_tree, 0, NULL, WEFT_REDUCE},

    {"allgather_shared", weft_allgather_shared, SHARED, NULL, WEFT_ALLGATHER},
    {"allgather_circulant", weft_allgather_circulant, 0, NULL, WEFT_ALLGATHER},

    {"alltoall_survey", weft_alltoall_survey, VECTOR, has_many_ranks, WEFT_ALLTOALL},
    {"alltoall_shared", weft_alltoall_shared, SHARED | EVEN, may_copy_input, WEFT_ALLTOALL},
    {"alltoall_leaders", weft_alltoall_leaders, BY_NODE | EVEN, suits_leaders, WEFT_ALLTOALL},
    {"alltoall_bruck", weft_alltoall_bruck, EVEN, suits_bruck, WEFT_ALLTOALL},
    {"alltoall_direct", weft_blocks_direct, 0, NULL, WEFT_ALLTOALL},

    {"gather_survey", weft_gather_survey, VECTOR, has_many_ranks, WEFT_GATHER},
    {"gather_tree", weft_gather_tree, EVEN, is_small_gather, WEFT_GATHER},
    {"gather_direct", weft_blocks_direct, 0, NULL, WEFT_GATHER},

    {"scatter_survey", weft_scatter_survey, 0, has_several_ranks, WEFT_SCATTER},
    {"scatter_direct", weft_blocks_direct, 0, NULL, WEFT_SCATTER},

    {"reduce_scatter_ring", weft_reduce_scatter_ring, SHARED, fills_a_ring, WEFT_REDUCE_SCATTER},
    {"reduce_scatter_circulant", weft_reduce_scatter_circulant, COMMUTES, spans_nodes,
     WEFT_REDUCE_SCATTER},
    {"reduce_scatter_tree", weft_reduce_scatter_tree, 0, NULL, WEFT_REDUCE_SCATTER},

    {"scan_shared", weft_scan_shared, SHARED, is_little_in_all, WEFT_SCAN},
    {"scan_shared_chain", weft_scan_shared_chain, SHARED, NULL, WEFT_SCAN},
    {"scan_chain", weft_scan_chain, 0, fills_a_chain, WEFT_SCAN},
    {"scan_doubling", weft_scan_doubling, 0, NULL, WEFT_SCAN},

    {"exchange_direct", weft_exchange_direct, 0, NULL, WEFT_EXCHANGE},
};

const size_t weft_algorithm_count = sizeof weft_algorithms / sizeof *weft_algorithms;

_Static_assert(sizeof weft_algorithms / sizeof *weft_algorithms <= 64, "a row is one of 64 bits");

const struct weft_algorithm *weft_choose_algorithm(const struct weft_plan *plan) {
    static const struct weft_algorithm between_groups = {.name = "between_groups",
                                                         .write = weft_between_groups};
    static const struct weft_algorithm to_nodes = {.name = "allgather_to_nodes",
                                                   .write = weft_allgather_to_nodes};
    const weft_collective *call = plan->arguments->call;
    if (plan->arguments->to_nodes) return &to_nodes;
    if (call->second_group && call->kind != WEFT_BARRIER) return &between_groups;
    weft_collective_kind kind = call->kind == WEFT_EXCLUSIVE_SCAN ? WEFT_SCAN : call->kind;
    unsigned lacking = ~traits_of(plan);
    for (uint64_t rows = plan->site.forced; rows != 0; rows &= rows - 1) {
        const struct weft_algorithm *row = &weft_algorithms[__builtin_ctzll(rows)];
        if (row->kind == kind && !(row->needs & lacking)) return row;
    }
    const struct weft_algorithm *row = weft_algorithms;
    while (row->kind != kind || row->needs & lacking || (row->suits && !row->suits(plan))) row++;
    return row;
}

static weft_status fail_name(const char *name, size_t length) {
    char known[WEFT_DETAIL_SIZE] = "";
    size_t used = 0, kind = strcspn(name, "_, \t") + 1;
    for (size_t i = 0; i < weft_algorithm_count; i++)
        if (strncasecmp(weft_algorithms[i].name, name, kind) == 0)
            used += (size_t)snprintf(known + used, sizeof known - used, "%s %s",
                                     used ? "," : "; there are", weft_algorithms[i].name);
    return weft_fail(WEFT_ERR_SETTING, "WEFT_COLLECTIVE_ALGORITHMS: '%.*s' is no algorithm%s",
                     (int)weft_min(length, 64), name,
                     used ? known : "; a name is a kind and a method, as in allreduce_ring");
}

weft_status weft_parse_algorithms(const char *names, uint64_t *rows) {
    static const char separators[] = ", \t\r\n";
    *rows = 0;
    while (*(names += strspn(names, separators))) {
        size_t length = strcspn(names, separators), row = 0;
        while (row < weft_algorithm_count &&
               (strlen(weft_algorithms[row].name) != length ||
                strncasecmp(weft_algorithms[row].name, names, length) != 0))
            row++;
        if (row == weft_algorithm_count) return fail_name(names, length);
        *rows |= (uint64_t)1 << row;
        names += length;
    }
    return WEFT_OK;
}
