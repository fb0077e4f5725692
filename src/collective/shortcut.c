#include "collective/shortcut.h"

#include "base/clock.h"
#include "base/settings.h"
#include "collective/execution.h"
#include "collective/table.h"

/* How long a short cut waits for a member. The spins take a few microseconds. */
enum { SPINS = 128, YIELDS = 4 };

/* Null unless the team can take a short cut now, with posts of this size. */
static struct weft_area *area_for(const weft_team *team, size_t bytes) {
    struct weft_area *area = team->area;
    const struct weft_tasks *tasks = &team->worker->tasks;
    if (!area || !area->takes_shortcuts || team->collectives.first || tasks->deferred.first ||
        tasks->program.tasks.first)
        return NULL;
    return bytes <= WEFT_SHORTCUT_BYTES && bytes <= area->slot_bytes ? area : NULL;
}

/* A team of one has nothing to wait for, and its collectives need no numbers. */
static bool is_alone(const weft_team *team) {
    return team->rank_map->size == 1 && !team->collectives.first;
}

static enum weft_shortcut copy_alone(void *to, const void *from, size_t bytes) {
    if (!to || !from || bytes > INT64_MAX) return WEFT_SHORTCUT_DECLINED;
    if (to != from) weft_copy(to, from, bytes);
    return WEFT_SHORTCUT_DONE;
}

static char *post_of(const struct weft_area *area, int member, size_t bytes) {
    return weft_area_address(area, weft_post_of(member, 0, bytes));
}

/* Begins the collective, and returns this member's post, or null if its slot is still in use. */
static char *claim(const weft_team *team, uint32_t signature, size_t bytes) {
    struct weft_area *area = team->area;
    weft_area_begin(area, team->next_collective, signature);
    return weft_area_laggard(area, 0) < 0 ? post_of(area, area->hierarchy.me, bytes) : NULL;
}

/* Where ranks share cores, the member may need this one. Returns false if there is other work. */
static bool give_way(struct weft_area *area, int member) {
    struct weft_worker *worker = area->worker;
    weft_yield();
    if (weft_area_has_post(area, member, 0)) return true;
    return !weft_poll_incoming(worker) && !weft_worker_is_wanted(worker);
}

static bool has_come(struct weft_area *area, int member) {
    bool yields = area->worker->oversubscribed;
    for (int turns = yields ? YIELDS : SPINS; !weft_area_has_post(area, member, 0); turns--) {
        if (turns == 0 || (yields && !give_way(area, member))) return false;
        if (!yields) weft_pause();
    }
    return weft_area_post_agrees(area, member, 0);
}

/* The poll keeps a loop of collectives from starving other traffic. It costs nothing while the
 * posts are on their way. */
static bool have_all_come(struct weft_area *area) {
    weft_poll_incoming(area->worker);
    for (int member = 0; member < area->hierarchy.count; member++)
        if (member != area->hierarchy.me && !has_come(area, member)) return false;
    return true;
}

/* The fence of a wake-up would keep the others' posts from coming while this one goes out. It can
 * wait, since a member that sleeps cannot finish before this one either. */
static bool post_and_await_all(struct weft_area *area) {
    weft_area_post(area, 0, WEFT_EVERY_MEMBER);
    if (have_all_come(area)) return true;
    weft_area_wake(area);
    return false;
}

static enum weft_shortcut end(weft_team *team, bool heard_from_all) {
    team->next_collective++;
    team->finished_collectives++;
    weft_area_end(team->area, WEFT_OK, heard_from_all);
    if (team->inquiries.first) weft_inquiries_review(team);
    return WEFT_SHORTCUT_DONE;
}

/* The whole part of a member that only posts. */
static enum weft_shortcut give(weft_team *team, uint32_t signature, const void *data, size_t bytes,
                               int reader) {
    char *post = claim(team, signature, bytes);
    if (!post) return WEFT_SHORTCUT_DECLINED;
    weft_copy(post, data, bytes);
    weft_area_post(team->area, 0, reader);
    end(team, false);
    weft_poll_incoming(team->worker);
    return WEFT_SHORTCUT_DONE;
}

enum weft_shortcut weft_shortcut_barrier(weft_team *team) {
    if (is_alone(team)) return WEFT_SHORTCUT_DONE;
    struct weft_area *area = area_for(team, 0);
    if (!area || !claim(team, weft_signature(WEFT_BARRIER, 0, 0), 0)) return WEFT_SHORTCUT_DECLINED;
    return post_and_await_all(area) ? end(team, true) : WEFT_SHORTCUT_POSTED;
}

enum weft_shortcut weft_shortcut_broadcast(weft_team *team, int root, void *data, size_t bytes) {
    if (is_alone(team) && root == 0) return copy_alone(data, data, bytes);
    const struct weft_rank_map *map = team->rank_map;
    struct weft_area *area = area_for(team, bytes);
    if (!area || !data || root < 0 || root >= map->size) return WEFT_SHORTCUT_DECLINED;
    uint32_t signature = weft_signature(WEFT_BROADCAST, bytes, (uint64_t)root);
    if (root == map->rank) return give(team, signature, data, bytes, WEFT_EVERY_MEMBER);
    weft_area_begin(area, team->next_collective, signature);
    if (!weft_area_has_post(area, map->positions[root], 0)) weft_poll_incoming(team->worker);
    if (!has_come(area, map->positions[root])) return WEFT_SHORTCUT_DECLINED;
    weft_copy(data, post_of(area, map->positions[root], bytes), bytes);
    return end(team, map->size == 2);
}

enum weft_shortcut weft_shortcut_allgather(weft_team *team, const void *mine, void *all,
                                           size_t bytes) {
    if (is_alone(team)) return copy_alone(all, mine, bytes);
    const struct weft_rank_map *map = team->rank_map;
    struct weft_area *area = area_for(team, bytes);
    if (!area || !mine || !all || bytes == 0 || !map->in_rank_order) return WEFT_SHORTCUT_DECLINED;
    char *post = claim(team, weft_signature(WEFT_ALLGATHER, bytes, 0), bytes);
    if (!post) return WEFT_SHORTCUT_DECLINED;
    weft_copy(post, mine, bytes);
    weft_copy((char *)all + (size_t)map->rank * bytes, mine, bytes);
    if (!post_and_await_all(area)) return WEFT_SHORTCUT_POSTED;
    for (int rank = 0; rank < map->size; rank++)
        if (rank != map->rank)
            weft_copy((char *)all + (size_t)rank * bytes, post_of(area, rank, bytes), bytes);
    return end(team, true);
}

/* A post has the blocks for the other ranks, from the next one round to the one before. */
enum weft_shortcut weft_shortcut_alltoall(weft_team *team, const void *source, void *result,
                                          size_t bytes) {
    if (is_alone(team)) return copy_alone(result, source, bytes);
    const struct weft_rank_map *map = team->rank_map;
    size_t me = (size_t)map->rank, size = (size_t)map->size, posted = (size - 1) * bytes;
    struct weft_area *area = area_for(team, weft_max(bytes, posted));
    if (!area || !source || !result || source == result || bytes == 0 || !map->in_rank_order)
        return WEFT_SHORTCUT_DECLINED;
    char *post = claim(team, weft_signature(WEFT_ALLTOALL, bytes, 0), posted);
    if (!post) return WEFT_SHORTCUT_DECLINED;
    size_t later = (size - 1 - me) * bytes;
    weft_copy(post, (const char *)source + (me + 1) * bytes, later);
    weft_copy(post + later, source, me * bytes);
    if (!post_and_await_all(area)) return WEFT_SHORTCUT_POSTED;
    for (size_t rank = 0; rank < size; rank++) {
        size_t ahead = me >= rank ? me - rank : me + size - rank;
        const char *block = rank == me ? (const char *)source + me * bytes
                                       : post_of(area, (int)rank, posted) + (ahead - 1) * bytes;
        weft_copy((char *)result + rank * bytes, block, bytes);
    }
    return end(team, true);
}

static bool are_same_or_apart(const void *source, const void *result, size_t bytes) {
    uintptr_t a = (uintptr_t)source, b = (uintptr_t)result;
    return a && b && (a == b || (a < b ? b - a : a - b) >= bytes);
}

/* The bytes of a reduction, or too many if it is unusual. Pairs are, since most have holes. */
static size_t bytes_of(size_t count, weft_type type, weft_op op) {
    bool is_usual = weft_kernel_for(type, op) && type < WEFT_SHORT_INT && op < WEFT_REPLACE &&
                    count > 0 && count <= WEFT_SHORTCUT_BYTES && !weft_settings.reproducible_sums;
    return is_usual ? count * weft_types[type].width : SIZE_MAX;
}

enum weft_shortcut weft_shortcut_reduce(weft_team *team, int root, const void *source, void *result,
                                        size_t count, weft_type type, weft_op op) {
    const struct weft_rank_map *map = team->rank_map;
    size_t bytes = bytes_of(count, type, op);
    if (is_alone(team) && root == 0 && are_same_or_apart(source, result, bytes))
        return copy_alone(result, source, bytes);
    struct weft_area *area = area_for(team, bytes);
    if (!area || !source || root < 0 || root >= map->size) return WEFT_SHORTCUT_DECLINED;
    uint32_t signature =
        weft_signature(WEFT_REDUCE, bytes, weft_reduction_terms(type, op) + (uint64_t)root);
    if (root != map->rank) return give(team, signature, source, bytes, map->positions[root]);
    if (!are_same_or_apart(source, result, bytes)) return WEFT_SHORTCUT_DECLINED;
    weft_area_begin(area, team->next_collective, signature);
    if (!have_all_come(area)) return WEFT_SHORTCUT_DECLINED;
    for (int place = 0; place < map->size; place++) {
        int member = area->hierarchy.ring[place];
        if (member == area->hierarchy.me) continue;
        weft_kernels[type][op](result, source, post_of(area, member, bytes), count);
        source = result;
    }
    return end(team, true);
}

enum weft_shortcut weft_shortcut_allreduce(weft_team *team, const void *source, void *result,
                                           size_t count, weft_type type, weft_op op) {
    size_t bytes = bytes_of(count, type, op);
    if (is_alone(team) && are_same_or_apart(source, result, bytes))
        return copy_alone(result, source, bytes);
    struct weft_area *area = area_for(team, bytes);
    if (!area || !are_same_or_apart(source, result, bytes)) return WEFT_SHORTCUT_DECLINED;
    char *post =
        claim(team, weft_signature(WEFT_ALLREDUCE, bytes, weft_reduction_terms(type, op)), bytes);
    if (!post) return WEFT_SHORTCUT_DECLINED;
    weft_copy(post, source, bytes);
    if (!post_and_await_all(area)) return WEFT_SHORTCUT_POSTED;
    const struct weft_hierarchy *hierarchy = &area->hierarchy;
    const void *sum = NULL;
    for (int place = 0; place < hierarchy->count; place++) {
        int member = hierarchy->ring[place];
        const void *operand =
            member == hierarchy->me && source != result ? source : post_of(area, member, bytes);
        if (sum) weft_kernels[type][op](result, sum, operand, count);
        sum = sum ? result : operand;
    }
    return end(team, true);
}
