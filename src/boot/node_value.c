#include "boot/node_value.h"

#include "base/allocate.h"
#include "base/bytes.h"
#include "boot/boot.h"

#include <stdlib.h>

/* The failure follows only if there is one, and then the block. */
struct header {
    struct weft_version version;
    uint32_t has_failure;
};

static size_t block_start(const struct header *header) {
    return sizeof *header + (header->has_failure ? sizeof(struct weft_rank_failure) : 0);
}

void *weft_node_value_pack(const struct weft_rank_failure *failure,
                           const struct weft_rank_record *records, int count, size_t record_bytes,
                           size_t *bytes) {
    struct header header = {weft_own_version(), failure->status != WEFT_OK};
    size_t block_bytes;
    void *block = weft_rank_block_pack(records, count, record_bytes, &block_bytes);
    *bytes = block_start(&header) + block_bytes;
    char *value = weft_allocate_or_die(*bytes, "the ranks' start-up data");
    memcpy(value, &header, sizeof header);
    if (header.has_failure) memcpy(value + sizeof header, failure, sizeof *failure);
    memcpy(value + block_start(&header), block, block_bytes);
    free(block);
    return value;
}

weft_status weft_node_value_add(struct weft_rank_table **table, struct weft_rank_failure *failure,
                                struct weft_version first, const void *value, size_t bytes) {
    struct header header;
    if (bytes < sizeof header) return weft_boot_fail_garbled();
    memcpy(&header, value, sizeof header);
    weft_status status = weft_version_check(first, weft_boot.rank, weft_own_version());
    if (status == WEFT_OK)
        status = weft_version_check(first, (*table)->first_missing, header.version);
    if (status != WEFT_OK) return status;

    size_t start = block_start(&header);
    if (bytes < start || !weft_rank_table_add(table, (const char *)value + start, bytes - start))
        return weft_boot_fail_garbled();
    if (!header.has_failure) return WEFT_OK;
    struct weft_rank_failure theirs;
    memcpy(&theirs, (const char *)value + sizeof header, sizeof theirs);
    theirs.detail[sizeof theirs.detail - 1] = '\0';
    weft_failure_keep_lowest(failure, &theirs);
    return WEFT_OK;
}
