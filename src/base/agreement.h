/* Agreeing on the first failure: if any rank of a collective step has failed, all of them return
 * the status and the detail of the lowest such rank. */
#ifndef WEFT_BASE_AGREEMENT_H
#define WEFT_BASE_AGREEMENT_H

#include "weft/common.h"

/* How the ranks reach each other. */
struct weft_agreement {
    /* Sets `first` to the lowest rank whose `failed` is true, or to -1. */
    weft_status (*find_first)(void *context, bool failed, int *first);
    weft_status (*broadcast)(void *context, int root, void *data, size_t bytes);
    void *context;
};

/* `mine` is this rank's status; if it is a failure, this thread's error detail says why. */
weft_status weft_agree(const struct weft_agreement *agreement, weft_status mine);

/* Ranks that have only an allgather, as during start-up. */
struct weft_exchange {
    int size;
    weft_status (*allgather)(const void *mine, void *all, size_t bytes);
};

/* weft_agree over an allgather, which also gathers `bytes` of `data` from every rank into `all`.
 * `bytes` may be 0. */
weft_status weft_agree_and_gather(const struct weft_exchange *exchange, weft_status mine,
                                  const void *data, void *all, size_t bytes);

#endif
