/* The steps that need no other rank: copying, packing and combining. */
#ifndef WEFT_COLLECTIVE_COMPUTE_H
#define WEFT_COLLECTIVE_COMPUTE_H

#include "collective/plan.h"

/* to = left op right, where `to` is one of the two or apart from both. It may call the program.
 * The operands keep their order even where the operation commutes, so that two ranks that compute
 * the same thing get the same bits also from NaNs and signed zeros. */
void weft_combine(const struct weft_plan *plan, char *to, const char *left, const char *right,
                  size_t bytes);

/* The memory that weft_combine needs for the program's own reduction. */
size_t weft_combiner_room(const struct weft_arguments *arguments);

/* Takes a strided copy, a pack or an unpack. False if the data were longer than their room. */
bool weft_rearrange(const struct weft_plan *plan, const struct weft_step *step);

#endif
