/* Patterns of messages among a set of members, from which the algorithms are built. Except for the
 * scans, each does nothing on a rank that is not a member. Each leaves no message under way.
 *
 * Costs are for the busiest of p members and n bytes in all, with log p rounded up. */
#ifndef WEFT_COLLECTIVE_PATTERNS_H
#define WEFT_COLLECTIVE_PATTERNS_H

#include "collective/staging.h"

/* tree.c */

void weft_tree_broadcast(struct weft_plan *plan, const struct weft_members *members, char *data,
                         size_t bytes);

/* Keeps the order of the members. Only the root uses the output. */
void weft_tree_reduce(struct weft_plan *plan, const struct weft_members *members,
                      struct weft_operands operands);

/* The parts of `array` that pass through this member in the next two. No others need exist. */
struct weft_slice weft_tree_slice(const struct weft_members *members,
                                  const struct weft_partition *partition);
void weft_tree_gather(struct weft_plan *plan, const struct weft_members *members,
                      const struct weft_partition *partition, char *array);
void weft_tree_scatter(struct weft_plan *plan, const struct weft_members *members,
                       const struct weft_partition *partition, char *array);

/* doubling.c */

void weft_disseminate(struct weft_plan *plan, const struct weft_members *members);

/* Both keep the order of the members. */
void weft_doubling_allreduce(struct weft_plan *plan, const struct weft_members *members,
                             struct weft_operands operands);
void weft_doubling_scan(struct weft_plan *plan, const struct weft_members *members,
                        struct weft_operands operands, bool exclusive);

/* chain.c */

void weft_chain_scan(struct weft_plan *plan, const struct weft_members *members,
                     struct weft_operands operands, bool exclusive);

/* circulant.c */

/* Each member begins with its own part in `array`, and the root with all if `root_has_all`. */
void weft_circulant_allgather(struct weft_plan *plan, const struct weft_members *members,
                              const struct weft_partition *partition, char *array,
                              bool root_has_all);

/* For operations that commute. `work` is an array like `input`, which it may be; two members do not
 * use it. `result` is this member's part of `work`, or lies apart from both. */
void weft_circulant_reduce_scatter(struct weft_plan *plan, const struct weft_members *members,
                                   const struct weft_partition *partition, const char *input,
                                   char *work, char *result);

/* bruck.c */

/* Both arrays have `block` bytes for each member. They may be the same. */
void weft_bruck_alltoall(struct weft_plan *plan, const struct weft_members *members,
                         const char *input, char *output, size_t block);

#endif
