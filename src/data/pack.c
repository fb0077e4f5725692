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

static weft_status start_slice(const char *call, struct weft_cursor *cursor,
                               const weft_layout *layout, size_t position, size_t bytes) {
    if (!layout) return weft_fail(WEFT_ERR_ARGUMENT, "%s: the layout is null", call);
    const weft_layout_info *info = &layout->info;
    if (bytes > 0 && info->size == 0)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the layout has no data", call);
    int64_t end;
    int64_t reach;
    bool overflows = __builtin_add_overflow(position, bytes, &end);
    size_t items = bytes == 0 || overflows ? 0 : ((size_t)end - 1) / info->size + 1;
    if (overflows || __builtin_mul_overflow(items - (items > 0), info->extent, &reach) ||
        __builtin_add_overflow(reach, info->data_offset + info->data_extent, &reach))
        return weft_fail(WEFT_ERR_LIMIT, "%s: the slice's offsets do not fit in 63 bits", call);
    weft_cursor_start(cursor, layout, items, WEFT_BY_BYTE);
    weft_cursor_skip(cursor, position);
    return WEFT_OK;
}

static weft_status check_buffers(const char *call, const void *data, const void *packed,
                                 size_t bytes, const weft_layout *layout) {
    if (packed || bytes == 0) return check_data(call, data, bytes, layout);
    return weft_fail(WEFT_ERR_ARGUMENT, "%s: the packed buffer is null", call);
}

weft_status weft_pack_slice(const void *data, const weft_layout *layout, size_t position,
                            size_t bytes, void *packed) {
    struct weft_cursor cursor;
    weft_status status = start_slice(__func__, &cursor, layout, position, bytes);
    if (status == WEFT_OK) status = check_buffers(__func__, data, packed, bytes, layout);
    if (status == WEFT_OK) weft_cursor_pack(&cursor, data, packed, bytes);
    return status;
}

weft_status weft_unpack_slice(const void *packed, void *data, const weft_layout *layout,
                              size_t position, size_t bytes) {
    struct weft_cursor cursor;
    weft_status status = start_slice(__func__, &cursor, layout, position, bytes);
    if (status == WEFT_OK) status = check_buffers(__func__, data, packed, bytes, layout);
    if (status == WEFT_OK) weft_cursor_unpack(&cursor, data, packed, bytes);
    return status;
}

weft_status weft_layout_runs(const weft_layout *layout, size_t position, size_t bytes,
                             weft_run *runs, size_t *run_count) {
    if (!runs || !run_count)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the runs or their count is null", __func__);
    struct weft_cursor cursor;
    weft_status status = start_slice(__func__, &cursor, layout, position, bytes);
    size_t room = status == WEFT_OK ? *run_count : 0;
    size_t count = 0;
    for (; count < room && weft_cursor_take(&cursor, bytes, &runs[count]); count++)
        bytes -= runs[count].count * runs[count].block;
    *run_count = count;
    return status;
}

void weft_pack_runs(const void *data, const weft_run *runs, size_t run_count, void *packed) {
    for (size_t i = 0, done = 0; i < run_count; done += runs[i].count * runs[i].block, i++)
        weft_copy_blocks((char *)packed + done, (int64_t)runs[i].block,
                         weft_at(data, runs[i].offset), runs[i].stride, runs[i].block,
                         runs[i].count);
}

void weft_unpack_runs(const void *packed, void *data, const weft_run *runs, size_t run_count) {
    for (size_t i = 0, done = 0; i < run_count; done += runs[i].count * runs[i].block, i++)
        weft_copy_blocks(weft_at(data, runs[i].offset), runs[i].stride, (const char *)packed + done,
                         (int64_t)runs[i].block, runs[i].block, runs[i].count);
}
