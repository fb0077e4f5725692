#include "base/agreement.h"

#include <stdio.h>

weft_status weft_agree(const struct weft_agreement *agreement, weft_status mine) {
    /* Copied now, since a handler that fails during the exchange would replace the detail. */
    struct weft_rank_failure failure = {0};
    weft_failure_record(&failure, 0, mine);
    int first = -1;
    weft_status status = agreement->find_first(agreement->context, mine != WEFT_OK, &first);
    if (status != WEFT_OK || first < 0) return status;
    /* The detail is long, so it travels only when there is one. */
    status = agreement->broadcast(agreement->context, first, &failure, sizeof failure);
    failure.detail[sizeof failure.detail - 1] = '\0';
    return status == WEFT_OK ? weft_failure_raise(&failure) : status;
}

void weft_failure_record(struct weft_rank_failure *failure, int rank, weft_status status) {
    if (status == WEFT_OK || failure->status != WEFT_OK) return;
    *failure = (struct weft_rank_failure){.status = status, .rank = rank};
    snprintf(failure->detail, sizeof failure->detail, "%s", weft_error_detail());
}

void weft_failure_keep_lowest(struct weft_rank_failure *failure,
                              const struct weft_rank_failure *other) {
    if (other->status != WEFT_OK && (failure->status == WEFT_OK || other->rank < failure->rank))
        *failure = *other;
}

weft_status weft_failure_raise(const struct weft_rank_failure *failure) {
    return failure->status == WEFT_OK ? WEFT_OK : weft_fail_as(failure->status, failure->detail);
}
