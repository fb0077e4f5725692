/* Reduce-scatter and allgather on a circle of members, with a distance that is halved, rounding up,
 * in each round. For any p, that takes the fewest rounds and moves the fewest bytes. The method is
 * Jesper Larsson Träff's.
 *
 * Each: log p rounds, 2 log p peers, n (p - 1) / p bytes. */
#include "collective/patterns/patterns.h"

/* Up to this size, two copies cost less than a second message. */
enum { JOINED_BYTES = 8192 };

/* Consecutive parts around the circle. They are two slices if they pass the array's end. */
struct arc {
    struct weft_slice slices[2];
    size_t bytes;
};

static struct arc arc_of(const struct weft_members *members, const struct weft_partition *partition,
                         int ahead, int count) {
    int first = (members->me + ahead) % members->count;
    int before_end = count < members->count - first ? count : members->count - first;
    struct arc arc = {.slices = {weft_parts(partition, first, first + before_end),
                                 weft_parts(partition, 0, count - before_end)}};
    arc.bytes = arc.slices[0].bytes + arc.slices[1].bytes;
    return arc;
}

static bool is_joined(const struct arc *arc) {
    return arc->slices[0].bytes > 0 && arc->slices[1].bytes > 0 && arc->bytes <= JOINED_BYTES;
}

static void send_arc(struct weft_plan *plan, int rank, const char *array, const struct arc *arc) {
    char *joined = is_joined(arc) ? weft_plan_work(plan, WEFT_WORK_OUTGOING, arc->bytes) : NULL;
    for (size_t i = 0, done = 0; i < 2; done += arc->slices[i++].bytes) {
        struct weft_slice slice = arc->slices[i];
        if (joined) {
            weft_plan_copy(plan, joined + done, weft_start_of(array, slice), slice.bytes);
        } else if (slice.bytes > 0) {
            weft_plan_send(plan, rank, weft_start_of(array, slice), slice.bytes);
        }
    }
    if (joined) weft_plan_send(plan, rank, joined, arc->bytes);
}

/* Receives the arc's slices at `places`, or else one after the other in a buffer. It then waits,
 * and leaves in `places` where they are. */
static void receive_arc(struct weft_plan *plan, int rank, const struct arc *arc, char *places[2],
                        bool into_buffer) {
    if (into_buffer || is_joined(arc)) {
        places[0] = weft_plan_work(plan, WEFT_WORK_INCOMING, arc->bytes);
        places[1] = weft_at(places[0], (int64_t)arc->slices[0].bytes);
    }
    if (is_joined(arc)) weft_plan_receive(plan, rank, places[0], arc->bytes);
    for (int i = 0; i < 2 && !is_joined(arc); i++)
        if (arc->slices[i].bytes > 0)
            weft_plan_receive(plan, rank, places[i], arc->slices[i].bytes);
    weft_plan_wait(plan);
}

/* How many parts a member holds when `rounds` halvings have been made. */
static int held_after(int count, int rounds) { return ((count - 1) >> rounds) + 1; }

void weft_circulant_allgather(struct weft_plan *plan, const struct weft_members *members,
                              const struct weft_partition *partition, char *array,
                              bool root_has_all) {
    int count = members->count, me = members->me;
    if (me < 0 || count == 1) return;
    for (int rounds = 32 - __builtin_clz((unsigned)count - 1); rounds > 0; rounds--) {
        int held = held_after(count, rounds), news = held_after(count, rounds - 1) - held;
        struct arc given = arc_of(members, partition, 0, news);
        struct arc taken = arc_of(members, partition, held, news);
        if (!root_has_all || (me - held + count) % count != members->root)
            send_arc(plan, weft_rank_ahead(members, -held), array, &given);
        if (root_has_all && me == members->root) {
            weft_plan_wait(plan);
            continue;
        }
        char *places[2] = {weft_start_of(array, taken.slices[0]),
                           weft_start_of(array, taken.slices[1])};
        receive_arc(plan, weft_rank_ahead(members, held), &taken, places, false);
        for (int i = 0; i < 2; i++)
            weft_plan_copy(plan, weft_start_of(array, taken.slices[i]), places[i],
                           taken.slices[i].bytes);
    }
}

/* Combines the sums that come from `rank` with those in `sums`, into `places`. */
static void take_sums(struct weft_plan *plan, int rank, const struct arc *arc, const char *sums,
                      char *const places[2]) {
    char *theirs[2] = {places[0], places[1]};
    receive_arc(plan, rank, arc, theirs, places[0] == weft_start_of(sums, arc->slices[0]));
    for (int i = 0; i < 2; i++) {
        const char *mine = weft_start_of(sums, arc->slices[i]);
        bool is_in_place = mine == places[i];
        weft_plan_combine(plan, places[i], is_in_place ? mine : theirs[i],
                          is_in_place ? theirs[i] : mine, arc->slices[i].bytes);
    }
}

/* A member holds sums for the parts from its own on. It hands the further half of them to the
 * member whose part begins that half. */
void weft_circulant_reduce_scatter(struct weft_plan *plan, const struct weft_members *members,
                                   const struct weft_partition *partition, const char *input,
                                   char *work, char *result) {
    if (members->me < 0) return;
    struct weft_slice own = weft_part(partition, members->me);
    if (members->count == 1) weft_plan_copy(plan, result, weft_start_of(input, own), own.bytes);
    const char *sums = input;
    for (int held = members->count, kept; held > 1; held = kept, sums = work) {
        kept = held_after(held, 1);
        struct arc given = arc_of(members, partition, kept, held - kept);
        struct arc taken = arc_of(members, partition, 0, held - kept);
        send_arc(plan, weft_rank_ahead(members, kept), sums, &given);
        if (held % 2 == 1) {
            struct weft_slice middle = arc_of(members, partition, kept - 1, 1).slices[0];
            weft_plan_copy(plan, weft_start_of(work, middle), weft_start_of(sums, middle),
                           middle.bytes);
        }
        char *places[2] = {kept == 1 ? result : weft_start_of(work, taken.slices[0]),
                           weft_start_of(work, taken.slices[1])};
        take_sums(plan, weft_rank_ahead(members, -kept), &taken, sums, places);
    }
}
