/* Giving a new window its memory and its access to its neighbours' parts. */
#ifndef WEFT_RMA_WINDOW_MAPPING_H
#define WEFT_RMA_WINDOW_MAPPING_H

#include "rma/window/window.h"

/* What each rank tells its neighbours about its part. All words, since it travels in a reduction.
 */
struct weft_part_offer {
    uint64_t kind;
    uint64_t size;
    uint64_t spread;
    uint64_t heap_segment; /* if the part is from weft_memory_allocate; or 0 */
    uint64_t heap_offset;
    uint64_t is_registered;
    struct weft_remote_memory remote;
};

weft_status weft_window_find_neighbours(weft_window *window);

/* Registers this rank's part, if its neighbours' access method can use that. */
struct weft_part_offer weft_window_make_offer(weft_window *window, bool spread);

/* Of the node's segment, which holds the guards, the table of parts and any allocated parts; 0 if
 * that overflows. Here and below, `offers` are by slot. */
size_t weft_window_segment_size(weft_window *window, const struct weft_part_offer *offers);

/* For the first neighbour: makes that segment, or clears the spare one that the window has. */
weft_status weft_window_make_segment(weft_window *window, const struct weft_part_offer *offers);

/* Maps the segment of that name, unless the window has it, and gives each neighbour its access
 * method. */
weft_status weft_window_map(weft_window *window, const struct weft_part_offer *offers,
                            uint64_t name);

/* Once every rank has mapped the segment. */
void weft_window_seal(weft_window *window);

/* Undoes any of the steps. */
void weft_window_unmap(weft_window *window);

#endif
