/* Trees, and the collectives that only pass a signal or data along them. */
#include "collective/plan.h"

/* A large broadcast moves in pieces, so that all levels of the tree work at once. */
enum { BROADCAST_PIECE = 512 * 1024, FAN_OUT_BETWEEN_NODES = 2 };

static void find_children(struct weft_tree *tree, int fan_out) {
    int below = tree->subtree.count - 1, first = tree->subtree.first + 1;
    tree->child_count = below < fan_out ? below : fan_out;
    for (int i = 0; i < tree->child_count; i++) {
        int count = below / tree->child_count + (i < below % tree->child_count);
        tree->children[i] = (struct weft_positions){first, count};
        first += count;
    }
}

void weft_tree_locate(struct weft_tree *tree, int count, int fan_out, int index) {
    tree->parent = -1;
    tree->subtree = (struct weft_positions){0, count};
    for (find_children(tree, fan_out); tree->subtree.first != index; find_children(tree, fan_out)) {
        int child = tree->child_count - 1;
        while (child > 0 && tree->children[child].first > index) child--;
        tree->parent = tree->subtree.first;
        tree->subtree = tree->children[child];
    }
}

void weft_tree_of_group(struct weft_tree *tree, const struct weft_rank_map *rank_map) {
    struct weft_positions group = weft_rank_map_group(rank_map, rank_map->group);
    weft_tree_locate(tree, group.count, WEFT_FAN_OUT, rank_map->position - group.first);
    if (tree->parent >= 0) tree->parent += group.first;
    tree->subtree.first += group.first;
    for (int i = 0; i < tree->child_count; i++) tree->children[i].first += group.first;
}

void weft_plan_spread(struct weft_collective *collective, const struct weft_tree *tree, void *data,
                      size_t bytes) {
    if (tree->parent >= 0)
        weft_plan_receive(collective, tree->parent, data, bytes,
                          weft_positions_outside(collective->team->rank_map, tree->subtree));
    weft_plan_step(collective, WEFT_STEP_WAIT);
    for (int i = 0; i < tree->child_count; i++)
        weft_plan_send(collective, tree->children[i].first, data, bytes);
}

/* The members of `count` groups, up to and including `last`. */
static struct weft_positions groups_up_to(const struct weft_rank_map *rank_map, int last,
                                          int count) {
    int first = (last - count + 1 + rank_map->group_count) % rank_map->group_count;
    int members = rank_map->group_starts[last + 1] - rank_map->group_starts[first];
    return (struct weft_positions){rank_map->group_starts[first],
                                   first <= last ? members : members + rank_map->size};
}

/* In each round a leader tells one further ahead of all the groups that it has heard of. */
static void disseminate(struct weft_collective *collective) {
    const struct weft_rank_map *rank_map = collective->team->rank_map;
    int groups = rank_map->group_count;
    for (int distance = 1; distance < groups; distance *= 2) {
        int ahead = (rank_map->group + distance) % groups;
        int behind = (rank_map->group - distance + groups) % groups;
        int news = distance < groups - distance ? distance : groups - distance;
        weft_plan_send(collective, rank_map->group_starts[ahead], NULL, 0);
        weft_plan_receive(collective, rank_map->group_starts[behind], NULL, 0,
                          groups_up_to(rank_map, behind, news));
        weft_plan_step(collective, WEFT_STEP_WAIT);
    }
}

static void barrier_through_shared_memory(struct weft_collective *collective) {
    const struct weft_rank_map *rank_map = collective->team->rank_map;
    bool leads = rank_map->position == rank_map->group_starts[rank_map->group];
    weft_plan_step(collective, WEFT_STEP_ARRIVE);
    weft_plan_step(collective,
                   rank_map->one_node || leads ? WEFT_STEP_AWAIT_FULL : WEFT_STEP_AWAIT_RELEASE);
    if (rank_map->one_node || !leads) return;
    disseminate(collective);
    weft_plan_step(collective, WEFT_STEP_RELEASE);
}

void weft_plan_barrier(struct weft_collective *collective) {
    if (collective->team->barrier.cell) {
        barrier_through_shared_memory(collective);
        return;
    }
    struct weft_tree tree;
    weft_tree_of_group(&tree, collective->team->rank_map);
    for (int i = 0; i < tree.child_count; i++)
        weft_plan_receive(collective, tree.children[i].first, NULL, 0, tree.children[i]);
    weft_plan_step(collective, WEFT_STEP_WAIT);
    if (tree.parent >= 0) {
        weft_plan_send(collective, tree.parent, NULL, 0);
    } else {
        disseminate(collective);
    }
    weft_plan_spread(collective, &tree, NULL, 0);
}

/* A broadcast's tree joins the groups, from the root's on, and then each group's members. In its
 * own group the root takes the leader's part. */
struct route {
    int parent;
    int child_count;
    int children[WEFT_FAN_OUT + FAN_OUT_BETWEEN_NODES];
};

static int entrance_of(const struct weft_rank_map *rank_map, int root, int root_group, int index) {
    return index == 0 ? root : rank_map->group_starts[(root_group + index) % rank_map->group_count];
}

static void find_route(struct route *route, const struct weft_rank_map *rank_map, int root) {
    int root_group = weft_rank_map_group_at(rank_map, root);
    int group_index =
        (rank_map->group - root_group + rank_map->group_count) % rank_map->group_count;
    struct weft_positions group = weft_rank_map_group(rank_map, rank_map->group);
    int shift = entrance_of(rank_map, root, root_group, group_index) - group.first;
    int index = (rank_map->position - group.first - shift + group.count) % group.count;
    struct weft_tree tree;
    *route = (struct route){.parent = -1};
    if (index == 0) {
        weft_tree_locate(&tree, rank_map->group_count, FAN_OUT_BETWEEN_NODES, group_index);
        if (tree.parent >= 0) route->parent = entrance_of(rank_map, root, root_group, tree.parent);
        for (int i = 0; i < tree.child_count; i++)
            route->children[route->child_count++] =
                entrance_of(rank_map, root, root_group, tree.children[i].first);
    }
    weft_tree_locate(&tree, group.count, WEFT_FAN_OUT, index);
    if (tree.parent >= 0) route->parent = group.first + (tree.parent + shift) % group.count;
    for (int i = 0; i < tree.child_count; i++)
        route->children[route->child_count++] =
            group.first + (tree.children[i].first + shift) % group.count;
}

static void receive_piece(struct weft_collective *collective, int parent, char *data,
                          size_t offset) {
    if (parent < 0) return;
    weft_plan_receive(collective, parent, weft_at(data, (int64_t)offset),
                      weft_min(collective->call.count - offset, BROADCAST_PIECE),
                      (struct weft_positions){parent, 1});
}

void weft_plan_broadcast(struct weft_collective *collective, void *data) {
    const weft_team *team = collective->team;
    size_t bytes = collective->call.count;
    struct route route;
    find_route(&route, team->rank_map, weft_team_position_of(team, collective->call.root));
    receive_piece(collective, route.parent, data, 0);
    weft_plan_step(collective, WEFT_STEP_WAIT);
    for (size_t offset = 0; offset == 0 || offset < bytes; offset += BROADCAST_PIECE) {
        size_t piece = weft_min(bytes - offset, BROADCAST_PIECE);
        for (int i = 0; i < route.child_count; i++)
            weft_plan_send(collective, route.children[i], weft_at(data, (int64_t)offset), piece);
        if (offset + piece == bytes) break;
        /* A rank that disagrees with its parent cannot know how many pieces will come. */
        if (offset == 0) weft_plan_step(collective, WEFT_STEP_CHECK);
        receive_piece(collective, route.parent, data, offset + piece);
        weft_plan_step(collective, WEFT_STEP_WAIT);
    }
}
