/* The steps of making a window that stay inside each node. */
#ifndef WEFT_RMA_WINDOW_NODE_SEGMENT_H
#define WEFT_RMA_WINDOW_NODE_SEGMENT_H

#include "collective/node/pool.h"
#include "rma/window/mapping.h"

/* This rank's side of them. */
struct weft_node_step {
    weft_team *team;
    weft_window *window; /* null after a failure here */
    bool spread;
    struct weft_area_address *area; /* of the window's team; it rides along */
    weft_status outcome;            /* this rank's own, before and after */
    bool is_mapped;                 /* not after a neighbour's failure either */
};

/* One collective on each node, after which the neighbours size, make and map their segment. Fails
 * only if an exchange does. */
weft_status weft_share_node_segment(struct weft_node_step *step);

/* The error for two ranks that have made different calls. */
weft_status weft_fail_kinds(const weft_window *window, int first, int second);

#endif
