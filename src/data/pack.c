/* Packing and unpacking for the program. */
#include "base/error.h"
#include "data/cursor.h"

static weft_status start_packing(const char *call, struct weft_cursor *cursor, const void *packed,
                                 size_t count, const weft_layout *layout, size_t *bytes) {
    if (__builtin_mul_overflow(count, layout ? layout->info.size : 1, bytes) || *bytes > INT64_MAX)
        return weft_fail(WEFT_ERR_LIMIT, "%s: the size of %zu items does not fit in 63 bits", call,
                         count);
    if (!packed && *bytes > 0)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the packed buffer is null", call);
    weft_cursor_start(cursor, layout, count, WEFT_BY_BYTE);
    return WEFT_OK;
}

/* The data may be null if the layout's offsets are addresses. Offsets within the first page are not
 * addresses, so there a null pointer is a mistake. */
static weft_status check_data(const char *call, const void *data, size_t bytes,
                              const weft_layout *layout) {
    if (data || bytes == 0 || (layout && layout->info.data_offset >= 4096)) return WEFT_OK;
    return weft_fail(WEFT_ERR_ARGUMENT, "%s: the data is null", call);
}

weft_status weft_pack(const void *data, size_t count, const weft_layout *layout, void *packed) {
    struct weft_cursor cursor;
    size_t bytes;
    weft_status status = start_packing(__func__, &cursor, packed, count, layout, &bytes);
    if (status == WEFT_OK) status = check_data(__func__, data, bytes, layout);
    if (status == WEFT_OK) weft_cursor_pack(&cursor, data, packed, bytes);
    return status;
}

weft_status weft_unpack(const void *packed, void *data, size_t count, const weft_layout *layout) {
    struct weft_cursor cursor;
    size_t bytes;
    weft_status status = start_packing(__func__, &cursor, packed, count, layout, &bytes);
    if (status == WEFT_OK) status = check_data(__func__, data, bytes, layout);
    if (status == WEFT_OK) weft_cursor_unpack(&cursor, data, packed, bytes);
    return status;
}
