/* The steps of making a window that stay inside each node. */
#ifndef WEFT_RMA_WINDOW_NODE_SEGMENT_H
#define WEFT_RMA_WINDOW_NODE_SEGMENT_H

#include "rma/window/mapping.h"

/* Collective: the neighbours size, make and map their segment, and this rank's entry of `parts` is
 * completed. `outcome` is this rank's status before and after; `window` may be null if that is a
 * failure. After a neighbour's failure nothing is mapped. Fails only if an exchange does. */
weft_status weft_share_node_segment(weft_team *team, weft_window *window,
                                    struct weft_part_info *parts, weft_status *outcome);

#endif
