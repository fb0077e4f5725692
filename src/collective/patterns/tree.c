/* A binomial tree whose subtrees are runs of consecutive members, whichever the root is.
 *
 * Broadcast, reduce: log p rounds, log p peers, n log p bytes.
 * Gather, scatter:   log p rounds, log p peers, n bytes. */
#include "collective/patterns/patterns.h"

struct subtree {
    int head;
    int first;
    int end;
};

struct tree {
    int parent; /* -1 at the root */
    struct subtree own;
    int child_count;
    struct subtree children[32]; /* the largest first */
};

/* Halves the members again and again. The half without the head gets its first as a new head. */
static void locate(struct tree *tree, const struct weft_members *members) {
    struct subtree rest = {members->root, 0, members->count};
    tree->parent = -1;
    tree->own = rest;
    tree->child_count = 0;
    while (rest.end - rest.first > 1) {
        int middle = rest.first + (rest.end - rest.first + 1) / 2;
        bool head_is_low = rest.head < middle;
        struct subtree other = head_is_low ? (struct subtree){middle, middle, rest.end}
                                           : (struct subtree){rest.first, rest.first, middle};
        if (members->me >= other.first && members->me < other.end) {
            tree->parent = rest.head;
            tree->own = rest = other;
            continue;
        }
        if (rest.head == members->me) tree->children[tree->child_count++] = other;
        *(head_is_low ? &rest.end : &rest.first) = middle;
    }
}

void weft_tree_broadcast(struct weft_plan *plan, const struct weft_members *members, char *data,
                         size_t bytes) {
    if (members->me < 0 || members->count == 1) return;
    struct tree tree;
    locate(&tree, members);
    if (tree.parent >= 0)
        weft_plan_receive(plan, weft_member_rank(members, tree.parent), data, bytes);
    weft_plan_wait(plan);
    for (int i = 0; i < tree.child_count; i++)
        weft_plan_send(plan, weft_member_rank(members, tree.children[i].head), data, bytes);
    weft_plan_wait(plan);
}

void weft_tree_reduce(struct weft_plan *plan, const struct weft_members *members,
                      struct weft_operands operands) {
    if (members->me < 0) return;
    struct tree tree;
    locate(&tree, members);
    size_t bytes = operands.bytes;
    const char *sum = operands.input;
    char *place = operands.output;
    if (tree.parent >= 0 && tree.child_count > 0)
        place = weft_plan_work(plan, WEFT_WORK_SUBTREE, bytes);
    for (int i = tree.child_count - 1; i >= 0; i--, sum = place) {
        int child = tree.children[i].head;
        char *theirs = sum == place ? weft_plan_work(plan, WEFT_WORK_INCOMING, bytes) : place;
        weft_plan_receive(plan, weft_member_rank(members, child), theirs, bytes);
        weft_plan_wait(plan);
        bool comes_first =
            child < members->me || (theirs == place && weft_commutes(plan->arguments->call));
        weft_plan_combine(plan, place, comes_first ? theirs : sum, comes_first ? sum : theirs,
                          bytes);
    }
    if (tree.parent < 0) {
        weft_plan_copy(plan, operands.output, sum, bytes);
        return;
    }
    weft_plan_send(plan, weft_member_rank(members, tree.parent), sum, bytes);
    weft_plan_wait(plan);
}

struct weft_slice weft_tree_slice(const struct weft_members *members,
                                  const struct weft_partition *partition) {
    struct tree tree;
    locate(&tree, members);
    return weft_parts(partition, tree.own.first, tree.own.end);
}

struct flow {
    struct weft_plan *plan;
    const struct weft_members *members;
    const struct weft_partition *partition;
    char *array;
};

static void move_subtree(const struct flow *flow, enum weft_step_kind kind, int member,
                         struct subtree subtree) {
    struct weft_slice slice = weft_parts(flow->partition, subtree.first, subtree.end);
    if (member < 0 || slice.bytes == 0) return;
    weft_plan_message(flow->plan, kind, weft_member_rank(flow->members, member),
                      weft_bytes_at(weft_start_of(flow->array, slice), slice.bytes));
}

void weft_tree_gather(struct weft_plan *plan, const struct weft_members *members,
                      const struct weft_partition *partition, char *array) {
    if (members->me < 0) return;
    struct flow flow = {plan, members, partition, array};
    struct tree tree;
    locate(&tree, members);
    for (int i = tree.child_count - 1; i >= 0; i--)
        move_subtree(&flow, WEFT_STEP_RECEIVE, tree.children[i].head, tree.children[i]);
    weft_plan_wait(plan);
    move_subtree(&flow, WEFT_STEP_SEND, tree.parent, tree.own);
    weft_plan_wait(plan);
}

void weft_tree_scatter(struct weft_plan *plan, const struct weft_members *members,
                       const struct weft_partition *partition, char *array) {
    if (members->me < 0) return;
    struct flow flow = {plan, members, partition, array};
    struct tree tree;
    locate(&tree, members);
    move_subtree(&flow, WEFT_STEP_RECEIVE, tree.parent, tree.own);
    weft_plan_wait(plan);
    for (int i = 0; i < tree.child_count; i++)
        move_subtree(&flow, WEFT_STEP_SEND, tree.children[i].head, tree.children[i]);
    weft_plan_wait(plan);
}
