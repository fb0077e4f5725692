/* Attaching memory to dynamic windows. The target checks fragments against its regions, and tells
 * origins of them only through its directory. */
#include "dispatch/dispatch.h"
#include "rma/window/directory.h"

#include <inttypes.h>

static weft_status begin(const char *call, const weft_window *window) {
    weft_status status = weft_window_begin(call, window);
    if (status != WEFT_OK || window->kind == WEFT_WINDOW_DYNAMIC) return status;
    return weft_call_end(weft_window_fail(WEFT_ERR_KIND, call, window, "it is not dynamic"));
}

static weft_status attach(const char *call, weft_window *window, void *memory, size_t bytes) {
    uint64_t start = (uintptr_t)memory;
    if ((!memory && bytes > 0) || bytes > UINT64_MAX - start)
        return weft_window_fail(WEFT_ERR_ARGUMENT, call, window,
                                "%zu bytes at %p are not memory (null, or too many)", bytes,
                                memory);
    struct weft_region other;
    weft_status status =
        weft_regions_add(&window->regions, (struct weft_region){start, start + bytes}, &other);
    if (status == WEFT_ERR_ATTACH)
        return weft_window_fail(status, call, window,
                                "%zu bytes at %p overlap the %" PRIu64
                                " bytes attached at %#" PRIx64,
                                bytes, memory, other.end - other.start, other.start);
    if (status != WEFT_OK)
        return weft_window_fail(status, call, window, "no memory to note another region");
    weft_directory_add(window, memory, bytes);
    return WEFT_OK;
}

weft_status weft_window_attach(weft_window *window, void *memory, size_t bytes) {
    weft_status status = begin("weft_window_attach", window);
    if (status != WEFT_OK) return status;
    return weft_call_end(attach("weft_window_attach", window, memory, bytes));
}

weft_status weft_window_detach(weft_window *window, const void *memory) {
    weft_status status = begin("weft_window_detach", window);
    if (status != WEFT_OK) return status;
    if (!weft_regions_remove(&window->regions, (uintptr_t)memory))
        return weft_call_end(weft_window_fail(WEFT_ERR_ATTACH, "weft_window_detach", window,
                                              "%p is not attached: no region starts there",
                                              memory));
    weft_directory_remove(window, memory);
    return weft_call_end(WEFT_OK);
}
