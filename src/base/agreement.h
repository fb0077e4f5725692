/* Agreeing on the first failure: if any rank of a collective step has failed, all of them return
 * the status and the detail of the lowest such rank. */
#ifndef WEFT_BASE_AGREEMENT_H
#define WEFT_BASE_AGREEMENT_H

#include "base/error.h"
#include "base/rank_table.h"

/* How the ranks reach each other. */
struct weft_agreement {
    /* Sets `first` to the lowest rank whose `failed` is true, or to -1. */
    weft_status (*find_first)(void *context, bool failed, int *first);
    weft_status (*broadcast)(void *context, int root, void *data, size_t bytes);
    void *context;
};

/* `mine` is this rank's status; if it is a failure, this thread's error detail says why. */
weft_status weft_agree(const struct weft_agreement *agreement, weft_status mine);

/* A rank's failure, in a form that can wait or travel. All zero for none. */
struct weft_rank_failure {
    weft_status status;
    int rank;
    char detail[WEFT_DETAIL_SIZE];
};

/* Takes `status` and this thread's detail, unless it holds a failure already. */
void weft_failure_record(struct weft_rank_failure *failure, int rank, weft_status status);
void weft_failure_keep_lowest(struct weft_rank_failure *failure,
                              const struct weft_rank_failure *other);

/* Returns the status, and makes the detail this thread's. */
weft_status weft_failure_raise(const struct weft_rank_failure *failure);

enum weft_scope { WEFT_SCOPE_NODE, WEFT_SCOPE_JOB };
enum { WEFT_LONGEST_RECORD = 1024 };

/* How ranks reach each other during start-up. Both calls are collective over the scope, and agree
 * on failure. Over the job they cost a round with the launcher. */
struct weft_exchange {
    int size;
    int local_rank;
    /* Sets `table` to the ranks' records, by local rank if the scope is the node. The table stays
     * for as long as the transports. A rank that passes a failure may give any number of bytes. */
    weft_status (*gather)(enum weft_scope scope, weft_status mine, const void *data, size_t bytes,
                          const struct weft_rank_table **table);
    weft_status (*agree)(enum weft_scope scope, weft_status mine);
};

#endif
