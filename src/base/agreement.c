#include "base/agreement.h"

#include "base/allocate.h"
#include "base/bytes.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

weft_status weft_agree(const struct weft_agreement *agreement, weft_status mine) {
    struct {
        weft_status status;
        char detail[WEFT_DETAIL_SIZE];
    } failure = {mine, ""};
    /* Copied now, since a handler that fails during the exchange would replace it. */
    if (mine != WEFT_OK) snprintf(failure.detail, sizeof failure.detail, "%s", weft_error_detail());
    int first = -1;
    weft_status status = agreement->find_first(agreement->context, mine != WEFT_OK, &first);
    if (status != WEFT_OK || first < 0) return status;
    /* The detail is long, so it travels only when there is one. */
    status = agreement->broadcast(agreement->context, first, &failure, sizeof failure);
    failure.detail[sizeof failure.detail - 1] = '\0';
    return status == WEFT_OK ? weft_fail_as(failure.status, failure.detail) : status;
}

struct gathering {
    const struct weft_exchange *exchange;
    const void *data;
    char *all;
    size_t bytes;
};

/* Without this memory a rank could not even tell the others that it has failed. */
static char *allocate_records(size_t count, size_t bytes) {
    return weft_allocate_or_die(count * bytes, "the ranks' start-up data");
}

/* Each rank's record is its data, and then one byte that says whether it has failed. */
static weft_status gather_and_find_first(void *context, bool failed, int *first) {
    const struct gathering *gathering = context;
    size_t ranks = (size_t)gathering->exchange->size, bytes = gathering->bytes, stride = bytes + 1;
    char *records = allocate_records(ranks + 1, stride);
    char *own = records + ranks * stride;
    weft_copy(own, gathering->data, bytes);
    own[bytes] = (char)failed;
    weft_status status = gathering->exchange->allgather(own, records, stride);
    for (size_t rank = 0; rank < ranks && status == WEFT_OK; rank++) {
        const char *record = records + rank * stride;
        if (bytes > 0) memcpy(gathering->all + rank * bytes, record, bytes);
        if (record[bytes] && *first < 0) *first = (int)rank;
    }
    free(records);
    return status;
}

static weft_status broadcast_by_gathering(void *context, int root, void *data, size_t bytes) {
    const struct weft_exchange *exchange = ((const struct gathering *)context)->exchange;
    char *all = allocate_records((size_t)exchange->size, bytes);
    weft_status status = exchange->allgather(data, all, bytes);
    if (status == WEFT_OK) memcpy(data, all + (size_t)root * bytes, bytes);
    free(all);
    return status;
}

weft_status weft_agree_and_gather(const struct weft_exchange *exchange, weft_status mine,
                                  const void *data, void *all, size_t bytes) {
    struct gathering gathering = {exchange, data, all, bytes};
    return weft_agree(
        &(struct weft_agreement){gather_and_find_first, broadcast_by_gathering, &gathering}, mine);
}
