#include "rma/window/directory.h"

#include "rma/access/wire.h"
#include "rma/window/sparse.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static uint64_t checksum_of(const struct weft_listed_region *region) {
    uint64_t words[offsetof(struct weft_listed_region, checksum) / sizeof(uint64_t)];
    memcpy(words, region, sizeof words);
    uint64_t sum = 1;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        sum = (sum ^ words[i]) * 0x9e3779b97f4a7c15;
        sum ^= sum >> 32;
    }
    return sum;
}

const struct weft_listed_region *weft_listing_find(const struct weft_listing *listing,
                                                   struct weft_region range) {
    for (size_t i = 0; i < WEFT_LISTED_REGIONS; i++) {
        const struct weft_listed_region *region = &listing->regions[i];
        if (region->range.start <= range.start && range.end <= region->range.end &&
            region->checksum == checksum_of(region))
            return region;
    }
    return NULL;
}

struct weft_memory weft_directory_open(weft_window *window, int peer) {
    window->directory = calloc(1, sizeof *window->directory);
    if (!window->directory) return (struct weft_memory){0};
    window->directory->peer = peer;
    window->directory->unanswered_by = weft_sparse_new(window->size, sizeof(unsigned));
    if (!window->directory->unanswered_by) {
        weft_directory_close(window);
        return (struct weft_memory){0};
    }
    return (struct weft_memory){.base = window->directory,
                                .bytes = offsetof(struct weft_directory, registered)};
}

void weft_directory_close(weft_window *window) {
    struct weft_directory *directory = window->directory;
    if (!directory) return;
    for (size_t i = 0; i < WEFT_LISTED_REGIONS; i++) weft_deregister(&directory->registered[i]);
    weft_sparse_free(directory->unanswered_by, window->size, sizeof(unsigned));
    free(directory);
    window->directory = NULL;
}

void weft_directory_add(weft_window *window, void *memory, size_t bytes) {
    struct weft_directory *directory = window->directory;
    if (!directory || bytes == 0) return;
    size_t place = 0;
    while (place < WEFT_LISTED_REGIONS && directory->registered[place].transport) place++;
    if (place == WEFT_LISTED_REGIONS ||
        !weft_register(window->worker, directory->peer,
                       (struct weft_memory){.base = memory, .bytes = bytes},
                       &directory->registered[place]))
        return;
    struct weft_listed_region region = {.range = {(uintptr_t)memory, (uintptr_t)memory + bytes},
                                        .remote = directory->registered[place].remote};
    region.checksum = checksum_of(&region);
    directory->listing.regions[place] = region;
}

static void revoke_from(weft_window *window, int rank) {
    const struct weft_target *origin = weft_known_target(window, rank);
    if (!weft_capabilities_to(window->worker, origin->peer)->hardware_rdma) return;
    struct weft_endpoint *endpoint = weft_endpoint_to(window->worker, origin->peer);
    if (endpoint->loss) return;
    struct weft_revocation revocation = {.window = origin->window,
                                         .target = (uint32_t)window->rank,
                                         .answer = {window->number, (uint32_t)rank}};
    window->directory->unanswered++;
    window->directory->unanswered_by[rank]++;
    weft_record_send(endpoint, WEFT_KIND_REVOKE, &revocation, sizeof revocation);
}

static void revoke_keys(weft_window *window) {
    _Atomic uint8_t *marks = window->directory->marks;
    /* Keeps the change of the listing ahead of the loads. It pairs with the flush between an
     * origin's mark and its get. */
    atomic_thread_fence(memory_order_seq_cst);
    for (int mark = 0; mark < WEFT_MARKS && mark < window->size; mark++) {
        if (!atomic_load(&marks[mark])) continue;
        /* Before the revocation leaves, so that no mark that follows it is lost. */
        atomic_store(&marks[mark], 0);
        for (int rank = mark; rank < window->size; rank += WEFT_MARKS) revoke_from(window, rank);
    }
}

/* Those of other threads count too, since they have taken marks away. */
static bool all_have_answered(void *window) {
    return ((const weft_window *)window)->directory->unanswered == 0;
}

static void describe(void *context, char *text, size_t size) {
    const weft_window *window = context;
    snprintf(text, size,
             "%" PRIu64 " ranks to give up their keys to memory detached from window %s",
             window->directory->unanswered, window->name);
}

void weft_directory_remove(weft_window *window, const void *memory) {
    struct weft_directory *directory = window->directory;
    struct weft_region first_byte = {(uintptr_t)memory, (uintptr_t)memory + 1};
    const struct weft_listed_region *region =
        directory ? weft_listing_find(&directory->listing, first_byte) : NULL;
    if (!region) return;
    ptrdiff_t place = region - directory->listing.regions;
    directory->listing.regions[place] = (struct weft_listed_region){0};
    revoke_keys(window);
    weft_await(window->worker,
               &(struct weft_waiter){all_have_answered, describe, window, .fails_by_itself = true});
    weft_deregister(&directory->registered[place]);
}

void weft_directory_lose(weft_window *window, const struct weft_endpoint *endpoint) {
    struct weft_directory *directory = window->directory;
    for (int rank = 0; directory && directory->unanswered > 0 && rank < window->size; rank++) {
        if (weft_window_peer(window, rank) != endpoint->peer) continue;
        directory->unanswered -= directory->unanswered_by[rank];
        directory->unanswered_by[rank] = 0;
    }
}

enum weft_verdict weft_revocation_answered(struct weft_endpoint *source, const void *data,
                                           size_t size) {
    const struct weft_revocation_answer *answer = data;
    if (size != sizeof *answer) return WEFT_MALFORMED;
    weft_window *window = weft_window_find(source->worker, answer->window);
    if (!weft_window_rank_is(window, answer->origin, source) || !window->directory ||
        window->directory->unanswered_by[answer->origin] == 0)
        return WEFT_MALFORMED;
    window->directory->unanswered_by[answer->origin]--;
    window->directory->unanswered--;
    return WEFT_HANDLED;
}
