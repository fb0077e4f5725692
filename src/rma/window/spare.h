/* The segments of the windows that were freed last, kept for new windows of the same sizes. Making,
 * handing over, faulting in and unmapping a small segment costs far more than the rest of a window.
 */
#ifndef WEFT_RMA_WINDOW_SPARE_H
#define WEFT_RMA_WINDOW_SPARE_H

#include "rma/window/window.h"

/* For a window that all ranks are done with: takes its segment, unless that is large. */
void weft_spare_keep(weft_window *window);

/* Gives the window the latest spare segment of that size, if there is one that came from the same
 * first neighbour and served as many ranks. If all neighbours then have the same one, they are its
 * old users, and none uses it now. */
void weft_spare_take(weft_window *window, size_t size);

void weft_spares_release(struct weft_worker *worker);

#endif
