/* The ranks' exchanges during start-up. A node's ranks meet in shared memory. Its first rank gives
 * the launcher one value for all of them, reads those of the other nodes, and shares the result.
 *
 * A failure that a rank passes in becomes that of all, and they stay in step. After a failure of
 * the exchange itself, every later call fails at once. */
#ifndef WEFT_BOOT_EXCHANGE_H
#define WEFT_BOOT_EXCHANGE_H

#include "base/agreement.h"
#include "boot/place.h"

/* What a rank knows once it has found its node. */
struct weft_node_view {
    struct weft_card own;
    struct weft_card first; /* rank 0's */
    int local_rank;
    int local_size;
    const int *ranks; /* rising; until weft_exchange_finish */
};

/* Collective: forms the nodes. `mine` is this rank's status so far, and becomes a failure if its
 * version or settings differ from rank 0's. `overlap` may be null; it runs while the launcher waits
 * for the other ranks. Returns only failures of the exchange itself. */
weft_status weft_exchange_start(weft_status *mine, void (*overlap)(void),
                                struct weft_node_view *view);

/* As in `struct weft_exchange`. */
weft_status weft_exchange_gather(enum weft_scope scope, weft_status mine, const void *data,
                                 size_t bytes, const struct weft_rank_table **table);
weft_status weft_exchange_agree(enum weft_scope scope, weft_status mine);

/* These need a gather over the job to have succeeded. */
const struct weft_rank_table *weft_exchange_nodes(void);
void weft_exchange_place_of(int rank, struct weft_node_place *place);
bool weft_exchange_is_oversubscribed(void);

/* Ends the exchanges. Their tables stay until weft_exchange_free. */
void weft_exchange_finish(void);
void weft_exchange_free(void);

#endif
