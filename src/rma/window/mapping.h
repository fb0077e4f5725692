/* Giving a new window its memory and its access to each rank's part. */
#ifndef WEFT_RMA_WINDOW_MAPPING_H
#define WEFT_RMA_WINDOW_MAPPING_H

#include "rma/window/window.h"

/* What each rank tells the others about its part. */
struct weft_part_info {
    uint64_t size;
    uint64_t unit;
    uint32_t window;
    uint8_t kind;
    bool spread;
    bool has_failed;
    bool is_registered[WEFT_TRANSPORTS];
    struct weft_remote_memory remote[WEFT_TRANSPORTS];
    uint64_t address;
    uint64_t serial;       /* this rank never gives it twice */
    uint64_t node_segment; /* from the first rank of each node; 0 if it failed */
    uint64_t heap_segment; /* if the part is from weft_memory_allocate; or 0 */
    uint64_t heap_offset;
};

/* Needs only the targets' peers. */
void weft_window_find_neighbours(weft_window *window);

/* Of the node's segment, which holds the guards and any allocated parts; 0 if that overflows. This
 * and the next two need only the neighbours' `parts`. */
size_t weft_window_segment_size(weft_window *window, const struct weft_part_info *parts);

/* The first rank of each node makes that segment, unless the window has a spare one. */
weft_status weft_window_make_segment(weft_window *window, const struct weft_part_info *parts,
                                     struct weft_part_info *mine);

/* Maps that segment, and registers this rank's part where a peer's access method can use that. */
weft_status weft_window_map(weft_window *window, const struct weft_part_info *parts,
                            struct weft_part_info *mine);

/* Gives each target its access method, and what that needs. */
weft_status weft_window_choose_methods(weft_window *window, const struct weft_part_info *parts);

/* Once every rank has mapped the segment. */
void weft_window_seal(weft_window *window);

/* Lets go of the segment, if it has one. */
void weft_window_drop_segment(weft_window *window);

/* Undoes any of the steps. */
void weft_window_unmap(weft_window *window);

#endif
