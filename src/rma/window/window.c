/* The table of windows, and the calls on one that involve no other rank. */
#include "rma/window/window.h"

#include "base/error.h"
#include "dispatch/dispatch.h"
#include "rma/access/access.h"
#include "rma/lock/lock.h"
#include "rma/window/mapping.h"
#include "rma/window/parts.h"
#include "rma/window/sparse.h"
#include "team/team.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static weft_window *take_struct(struct weft_window_table *table) {
    if (table->spares.first)
        return WEFT_CONTAINER(weft_list_pop(&table->spares), weft_window, spare_link);
    if (table->count == table->capacity) {
        uint32_t capacity = table->capacity ? 2 * table->capacity : 16;
        weft_window **grown = realloc(table->by_number, capacity * sizeof *grown);
        if (!grown) return NULL;
        table->by_number = grown;
        table->capacity = capacity;
    }
    weft_window *window = calloc(1, sizeof *window);
    if (!window) return NULL;
    window->number = table->count;
    table->by_number[table->count++] = window;
    return window;
}

static void retire_struct(struct weft_window_table *table, weft_window *window) {
    weft_sparse_free(window->targets, window->size, sizeof *window->targets);
    weft_sparse_free(window->touched, window->size, sizeof *window->touched);
    weft_sparse_free(window->answered_origins, window->size, sizeof *window->answered_origins);
    free(window->neighbours);
    weft_regions_clear(&window->regions);
    *window = (weft_window){.number = window->number};
    weft_list_append(&table->spares, &window->spare_link);
}

weft_status weft_fail_window_memory(int size) {
    return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for a window of %d ranks", size);
}

weft_status weft_window_new(struct weft_worker *worker, struct weft_rank_map *rank_map,
                            weft_window **result) {
    struct weft_window_table *table = &worker->rma->windows;
    weft_window *window = take_struct(table);
    if (!window) return weft_fail(WEFT_ERR_NO_MEMORY, "no memory for another window");
    window->size = rank_map->size;
    window->targets = weft_sparse_new(window->size, sizeof *window->targets);
    window->touched = weft_sparse_new(window->size, sizeof *window->touched);
    if (!window->targets || !window->touched) {
        retire_struct(table, window);
        return weft_fail_window_memory(rank_map->size);
    }
    window->rank = rank_map->rank;
    window->rank_map = weft_rank_map_retain(rank_map);
    window->worker = worker;
    worker->open_windows++;
    weft_window_locks_open(window);
    snprintf(window->name, sizeof window->name, "#%" PRIu64, ++table->made);
    *result = window;
    return WEFT_OK;
}

void weft_window_destroy(weft_window *window) {
    weft_access_close(window);
    free(window->fences.flags_for);
    free(window->posted_neighbours);
    weft_window_locks_close(window);
    weft_parts_close(window);
    weft_window_unmap(window);
    weft_rank_map_release(window->rank_map);
    if (window->team) weft_team_release(window->team);
    window->worker->open_windows--;
    window->worker->rma->windows.borrowing -= weft_window_borrows(window);
    retire_struct(&window->worker->rma->windows, window);
}

weft_window *weft_window_find(const struct weft_worker *worker, uint32_t number) {
    const struct weft_window_table *table = &worker->rma->windows;
    weft_window *window = number < table->count ? table->by_number[number] : NULL;
    /* A window that is still being made cannot serve fragments until it has its guard. */
    return window && window->size > 0 && weft_own_part(window)->guard ? window : NULL;
}

weft_window *weft_window_from(const struct weft_worker *worker, uint32_t number) {
    const struct weft_window_table *table = &worker->rma->windows;
    for (; number < table->count; number++)
        if (table->by_number[number]->size > 0) return table->by_number[number];
    return NULL;
}

void weft_windows_stop(struct weft_worker *worker) {
    struct weft_window_table *table = &worker->rma->windows;
    for (weft_window *window = weft_window_from(worker, 0); window;
         window = weft_window_from(worker, window->number + 1))
        weft_window_destroy(window);
    while (table->count > 0) free(table->by_number[--table->count]);
    free(table->by_number);
}

weft_status weft_window_fail(weft_status status, const char *call, const weft_window *window,
                             const char *format, ...) {
    char cause[WEFT_DETAIL_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return weft_fail(status, "%s on window %s: %s", call, window->name, cause);
}

weft_status weft_window_refuse(const char *call, const weft_window *window, int rank) {
    if (!window || window->size == 0)
        return weft_fail(WEFT_ERR_ARGUMENT, "%s: the window is %s", call,
                         window ? "freed" : "null");
    return weft_window_fail(WEFT_ERR_RANK, call, window, "no rank %d in its team of %d", rank,
                            window->size);
}

weft_status weft_window_part(const weft_window *window, int rank, void *base, size_t *bytes,
                             size_t *displacement_unit) {
    weft_status status = weft_window_begin_on("weft_window_part", window, rank);
    if (status != WEFT_OK) return status;
    const struct weft_target *target = weft_known_target(window, rank);
    if (base) memcpy(base, &target->memory, sizeof target->memory);
    if (bytes) *bytes = window->kind == WEFT_WINDOW_DYNAMIC ? 0 : target->size;
    if (displacement_unit) *displacement_unit = target->unit;
    return weft_call_end(WEFT_OK);
}

weft_status weft_window_set_name(weft_window *window, const char *name) {
    const char *call = "weft_window_set_name";
    weft_status status = weft_window_begin(call, window);
    if (status != WEFT_OK) return status;
    if (!name)
        return weft_call_end(weft_window_fail(WEFT_ERR_ARGUMENT, call, window, "the name is null"));
    snprintf(window->name, sizeof window->name, "\"%.100s\"", name);
    return weft_call_end(WEFT_OK);
}
