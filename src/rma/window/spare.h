/* The segments of the windows that were freed last, kept for new windows of the same sizes. Making,
 * handing over, faulting in and unmapping a small segment costs far more than the rest of a window.
 */
#ifndef WEFT_RMA_WINDOW_SPARE_H
#define WEFT_RMA_WINDOW_SPARE_H

#include "rma/window/window.h"

/* For a window that all ranks are done with: takes its segment, unless that is large. */
void weft_spare_keep(weft_window *window);

/* Takes out the spares that came from the window's first neighbour and served as many ranks, the
 * latest first, so that no other thread uses them while the neighbours compare theirs. If all of
 * them have the same one, they are its old users, and none uses it now. */
void weft_spares_claim(const weft_window *window, struct weft_spare_segments *claimed);

/* Gives the window the latest of that size among those with a bit in `common`, if there is one, and
 * puts the others back. */
void weft_spares_choose(weft_window *window, struct weft_spare_segments *claimed, unsigned common,
                        size_t size);

void weft_spares_release(struct weft_worker *worker);

#endif
