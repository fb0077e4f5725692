/* Posts and completes over a network, where ranks that exchange data would otherwise make two trips
 * and two system calls for each epoch. With the worker's lock held.
 *
 * An epoch that is one small fragment leaves without waiting for the post, and its target keeps it
 * until it has posted. And a post rides on such a fragment if, last time, one followed at once. */
#ifndef WEFT_RMA_EPOCH_EARLY_H
#define WEFT_RMA_EPOCH_EARLY_H

#include "rma/access/access.h"

/* The flags that the last fragment of a start epoch gets for this. */
uint32_t weft_early_flags(struct weft_channel *channel);

/* For a fragment with any of them. Takes its post, and says whether it is to be applied now. */
enum weft_early_verdict { WEFT_EARLY_APPLY, WEFT_EARLY_KEPT, WEFT_EARLY_MALFORMED };
enum weft_early_verdict weft_early_admit(weft_window *window, const struct weft_arrival *arrival);

/* When the window is posted to the channel's rank. The first is false if the post must leave now;
 * the second applies the fragment that was kept, if any. */
bool weft_early_defer_post(struct weft_channel *channel);
void weft_early_apply(struct weft_channel *channel);

#endif
