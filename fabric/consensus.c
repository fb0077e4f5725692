#include "fabric/consensus.h"

#include "base/bytes.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

/* Without this memory a rank could not even tell the others that it has failed. */
static char *allocate_records(size_t count, size_t bytes) {
    char *records = calloc(count, bytes);
    if (!records) weft_fatal("out of memory while exchanging network addresses");
    return records;
}

/* Details are long, so they travel only when there is one. */
static weft_status fail_together(const struct weft_fabric_config *config, size_t culprit,
                                 weft_status status, const char *own_detail) {
    char *details = allocate_records((size_t)config->size, WEFT_DETAIL_SIZE);
    weft_status gathered = config->allgather(own_detail, details, WEFT_DETAIL_SIZE);
    char *detail = details + culprit * WEFT_DETAIL_SIZE;
    detail[WEFT_DETAIL_SIZE - 1] = '\0';
    status = gathered ? gathered : weft_fail_as(status, detail);
    free(details);
    return status;
}

weft_status weft_fabric_gather(const struct weft_fabric_config *config, weft_status status,
                               const void *mine, void *all, size_t bytes) {
    char detail[WEFT_DETAIL_SIZE] = "";
    if (status) snprintf(detail, sizeof detail, "%s", weft_error_detail());

    /* Each record ends with its rank's status. Ours lies after those gathered. */
    size_t ranks = (size_t)config->size;
    size_t stride = bytes + 1;
    char *records = allocate_records(ranks + 1, stride);
    char *own = records + ranks * stride;
    weft_copy(own, mine, bytes);
    own[bytes] = (char)status;

    status = config->allgather(own, records, stride);
    for (size_t rank = 0; rank < ranks && !status; rank++) {
        const char *record = records + rank * stride;
        if (record[bytes]) status = fail_together(config, rank, (weft_status)record[bytes], detail);
    }
    for (size_t rank = 0; rank < ranks && !status && bytes > 0; rank++)
        memcpy((char *)all + rank * bytes, records + rank * stride, bytes);
    free(records);
    return status;
}
