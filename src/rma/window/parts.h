/* The table of a window's parts, from which a rank learns a target on first use. A node has one
 * copy, in the window's segment; with WEFT_SHM_DIRECT=no each rank has its own. With the worker's
 * lock held. */
#ifndef WEFT_RMA_WINDOW_PARTS_H
#define WEFT_RMA_WINDOW_PARTS_H

#include "rma/window/window.h"

/* What each rank tells all others. All zero is a rank that could not make the window. */
struct weft_part_info {
    uint64_t size;
    uint64_t unit;
    uint64_t team_id;                 /* that it proposes for the window's team */
    struct weft_remote_memory remote; /* on the network, if `is_registered` */
    uint32_t window;
    uint8_t kind;
    uint8_t misalignment;
    bool is_registered;
    bool lacks_area; /* of the window's team */
};

/* How much of the segment the table takes. */
size_t weft_parts_shared_size(const weft_window *window);

/* For a mapped window: describes this rank's part, after registering it, or its directory, if ranks
 * on other nodes can use that. */
struct weft_part_info weft_parts_offer(weft_window *window);

/* Collective. `window` is null on a rank that has none. A node's first rank fills the table even if
 * it has failed since it got the segment, which may hold the table of an earlier window. */
weft_status weft_parts_exchange(weft_team *team, weft_window *window,
                                const struct weft_part_info *mine);

const struct weft_part_info *weft_part_of(const weft_window *window, int rank);

/* Where direct transfers find the part, or the directory, of a target whose method has any. */
const struct weft_remote_memory *weft_remote_part(const weft_window *window, int rank);

/* Once the table is complete, and shows no failure. */
void weft_parts_adopt(weft_window *window);
void weft_parts_close(weft_window *window);

/* Another rank may have its table first, and use the window. A record whose handler needs the
 * table is then copied, and handled by weft_parts_adopt. Holding its lane instead could hold up the
 * exchange itself. */
enum weft_verdict weft_postpone(weft_window *window, struct weft_endpoint *source, const void *data,
                                size_t size,
                                enum weft_verdict (*handle)(struct weft_endpoint *source,
                                                            const void *data, size_t size));

#endif
