/* A dynamic window's directory: the keys of its attached regions, in registered memory, so that
 * origins can learn them by RDMA while the target does not run. With the worker's lock held.
 *
 * An origin first puts a mark into the directory, and then gets the listing, whose keys it keeps. A
 * detach first takes the region off the listing, and then looks at the marks. So either the origin
 * never sees the key, or the detach sees its mark. The detach then revokes that origin's keys, and
 * waits for the answer, which comes when no transfer with them is under way. Only then does the
 * registration end. So no transfer ever has a stale key, whatever the program does. */
#ifndef WEFT_RMA_WINDOW_DIRECTORY_H
#define WEFT_RMA_WINDOW_DIRECTORY_H

#include "rma/window/window.h"

/* Regions that are attached while the listing is full are reached by fragments. In a large window
 * several ranks share a mark, which only causes revocations too many. */
enum { WEFT_LISTED_REGIONS = 64, WEFT_MARKS = 4096 };

/* All zero is none. */
struct weft_listed_region {
    struct weft_region range;
    struct weft_remote_memory remote;
    uint64_t checksum; /* a get may see an entry while it changes */
};

struct weft_listing {
    struct weft_listed_region regions[WEFT_LISTED_REGIONS];
};

struct weft_directory {
    /* Registered */
    struct weft_listing listing;
    _Atomic uint8_t marks[WEFT_MARKS];

    /* Private */
    struct weft_registered registered[WEFT_LISTED_REGIONS];
    int peer;                /* one that the transport with RDMA leads to */
    uint64_t unanswered;     /* revocations */
    unsigned *unanswered_by; /* each rank's share of them */
};

static inline uint64_t weft_mark_offset(int rank) {
    return offsetof(struct weft_directory, marks) + (unsigned)rank % WEFT_MARKS;
}

/* The entry that holds all of the range, or null. */
const struct weft_listed_region *weft_listing_find(const struct weft_listing *listing,
                                                   struct weft_region range);

/* Gives the window a directory for that peer's transport, and returns the part to be registered.
 * That is empty if memory has run out, and origins then use fragments. */
struct weft_memory weft_directory_open(weft_window *window, int peer);

/* The rest does nothing for a window without one. Closing is for when no origin has an epoch. */
void weft_directory_close(weft_window *window);
void weft_directory_add(weft_window *window, void *memory, size_t bytes);

/* Waits until each origin that may have the region's key has given it up or is lost. */
void weft_directory_remove(weft_window *window, const void *memory);
void weft_directory_lose(weft_window *window, const struct weft_endpoint *endpoint);

enum weft_verdict weft_revocation_answered(struct weft_endpoint *source, const void *data,
                                           size_t size);

#endif
