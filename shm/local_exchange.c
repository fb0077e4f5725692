/* The file has a header, two slots for each rank that serve in turn, and what is published. All
 * atomic accesses are sequentially consistent, which costs little beside a system call. */
#include "shm/local_exchange.h"

#include "base/allocate.h"
#include "base/bytes.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/settings.h"
#include "shm/pages.h"

#include <assert.h>
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { HEADER_BYTES = 1024, MOST_NAMES = 64, RETRY_NS = 200 * 1000 };

struct weft_local_header {
    atomic_int members;
    atomic_int arrivals;
    atomic_uint rounds;  /* that all have finished */
    atomic_uint changes; /* a futex, which moves after `rounds` or `status` has */
    atomic_bool is_abandoned;
    _Atomic weft_status status; /* set once `detail` is written */
    char detail[WEFT_DETAIL_SIZE];
};

_Static_assert(sizeof(struct weft_local_header) <= HEADER_BYTES, "the slots follow the header");

static size_t bytes_for(int count) {
    return weft_round_up(HEADER_BYTES + 2 * (size_t)count * WEFT_LOCAL_SLOT, weft_page_size());
}

static weft_status fail_late(void) {
    return weft_fail(WEFT_ERR_LAUNCHER,
                     "another rank of this node has not answered within %g s (WEFT_START_TIMEOUT)",
                     (double)weft_settings.start_timeout / 1e9);
}

static weft_status map_file(int file, size_t offset, size_t bytes, int access, void **mapping) {
    *mapping = mmap(NULL, bytes, access, MAP_SHARED, file, (off_t)offset);
    if (*mapping == MAP_FAILED)
        return weft_fail_errno(errno, "cannot map %zu bytes of shared memory", bytes);
    weft_pages_set_inherited(*mapping, weft_round_up(bytes, weft_page_size()), false);
    return WEFT_OK;
}

/* Keeps the old mapping if it fails. */
static weft_status map_slots(struct weft_local_exchange *exchange, int count) {
    void *mapping;
    size_t bytes = bytes_for(count);
    weft_status status = weft_pages_grow(exchange->file, bytes);
    if (!status) status = map_file(exchange->file, 0, bytes, PROT_READ | PROT_WRITE, &mapping);
    if (status) return status;
    if (exchange->header) munmap(exchange->header, exchange->mapped_bytes);
    exchange->header = mapping;
    exchange->mapped_bytes = exchange->published_end = bytes;
    return WEFT_OK;
}

static int find_file(void *exchange, uint64_t name) {
    (void)name;
    return ((struct weft_local_exchange *)exchange)->file;
}

static void stop_serving(struct weft_local_exchange *exchange) {
    if (exchange->is_serving) weft_handover_stop(&exchange->server);
    exchange->is_serving = false;
}

/* Returns 0 or an errno value, which is EADDRINUSE if another process has the name. */
static int serve_or_fetch(struct weft_local_exchange *exchange) {
    int file;
    int error = weft_handover_fetch(&exchange->server.address, 0, &file);
    if (error == ECONNREFUSED) {
        error = weft_handover_start_at(&exchange->server);
        exchange->is_serving = !error;
    } else if (!error) {
        close(exchange->file);
        exchange->file = file;
    }
    return error;
}

/* A name may be taken and not be served yet. One that another user has is passed over. */
static weft_status find_shared_file(struct weft_local_exchange *exchange) {
    uint64_t deadline = weft_clock_ns() + weft_settings.start_timeout;
    for (int names = 1;;) {
        int error = serve_or_fetch(exchange);
        if (!error) return WEFT_OK;
        if (error == EACCES && names++ < MOST_NAMES) {
            exchange->server.address.socket++;
        } else if (error != EADDRINUSE && error != ECONNRESET && error != EPIPE) {
            return weft_fail_errno(error, "cannot share memory through a local socket");
        } else if (weft_clock_ns() > deadline) {
            return fail_late();
        } else {
            weft_sleep_ns(RETRY_NS);
        }
    }
}

static void be_alone(struct weft_local_exchange *exchange) {
    stop_serving(exchange);
    if (exchange->file >= 0) close(exchange->file);
    exchange->file = -1;
    exchange->header = weft_allocate_or_die(bytes_for(1), "the ranks' start-up data");
}

weft_status weft_local_join(struct weft_local_exchange *exchange,
                            const struct weft_handover_address *address) {
    *exchange = (struct weft_local_exchange){
        .file = -1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .server = {.find = find_file, .context = exchange, .lock = &exchange->lock}};
    weft_status status = WEFT_OK;
    if (address) {
        exchange->server.address = *address;
        status = weft_pages_create(&exchange->file);
        if (!status) status = find_shared_file(exchange);
        /* Others may be fetching the file already, so a failure here splits the node at worst, and
         * the job will fail anyway. */
        if (!status) status = map_slots(exchange, 1);
    }
    if (!exchange->header) be_alone(exchange);
    exchange->seat = atomic_fetch_add(&exchange->header->members, 1);
    return status;
}

static void announce_change(struct weft_local_header *header) {
    atomic_fetch_add(&header->changes, 1);
    syscall(SYS_futex, &header->changes, FUTEX_WAKE, INT_MAX);
}

static weft_status finish_round(struct weft_local_exchange *exchange) {
    struct weft_local_header *header = exchange->header;
    exchange->round++;
    if (atomic_fetch_add(&header->arrivals, 1) + 1 == exchange->count) {
        header->arrivals = 0;
        header->rounds = exchange->round;
        announce_change(header);
    }
    for (uint64_t deadline = weft_clock_ns() + weft_settings.start_timeout;;) {
        unsigned ticket = header->changes;
        /* Read first: a rank may give up after a round that this one has yet to see finished. */
        weft_status status = header->status;
        if (header->rounds == exchange->round) return WEFT_OK;
        if (status) return weft_fail_as(status, header->detail);
        if (weft_clock_ns() > deadline) return fail_late();
        syscall(SYS_futex, &header->changes, FUTEX_WAIT, ticket, &(struct timespec){.tv_sec = 1});
    }
}

static char *slot_at(const struct weft_local_exchange *exchange, int seat, unsigned round) {
    return (char *)exchange->header + HEADER_BYTES +
           (2 * (size_t)seat + round % 2) * WEFT_LOCAL_SLOT;
}

weft_status weft_local_gather(struct weft_local_exchange *exchange, const void *data,
                              size_t bytes) {
    assert(bytes <= WEFT_LOCAL_SLOT);
    memcpy(slot_at(exchange, exchange->seat, exchange->round + 1), data, bytes);
    return finish_round(exchange);
}

const void *weft_local_slot(const struct weft_local_exchange *exchange, int index) {
    return slot_at(exchange, exchange->seats[index], exchange->round);
}

static int rank_at(const struct weft_local_exchange *exchange, int seat) {
    int rank;
    memcpy(&rank, slot_at(exchange, seat, exchange->round), sizeof rank);
    return rank;
}

static int compare_seats(const void *a, const void *b, void *exchange) {
    return rank_at(exchange, *(const int *)a) - rank_at(exchange, *(const int *)b);
}

weft_status weft_local_open(struct weft_local_exchange *exchange, int rank) {
    stop_serving(exchange);
    int count = exchange->count = exchange->header->members;
    weft_status status = count > 1 ? map_slots(exchange, count) : WEFT_OK;
    if (!status) status = weft_local_gather(exchange, &rank, sizeof rank);
    if (status) return status;
    exchange->seats = weft_allocate_or_die(2 * (size_t)count * sizeof(int), "a node");
    exchange->ranks = exchange->seats + count;
    for (int seat = 0; seat < count; seat++) exchange->seats[seat] = seat;
    qsort_r(exchange->seats, (size_t)count, sizeof(int), compare_seats, exchange);
    for (int index = 0; index < count; index++) {
        exchange->ranks[index] = rank_at(exchange, exchange->seats[index]);
        if (exchange->seats[index] == exchange->seat) exchange->index = index;
    }
    return WEFT_OK;
}

weft_status weft_local_publish(struct weft_local_exchange *exchange, const void *data, size_t bytes,
                               size_t *offset) {
    void *mapping;
    *offset = exchange->published_end;
    exchange->published_end += weft_round_up(bytes, weft_page_size());
    weft_status status = weft_pages_grow(exchange->file, exchange->published_end);
    if (!status) status = map_file(exchange->file, *offset, bytes, PROT_WRITE, &mapping);
    if (status) return status;
    memcpy(mapping, data, bytes);
    munmap(mapping, bytes);
    return WEFT_OK;
}

weft_status weft_local_map(const struct weft_local_exchange *exchange, size_t offset, size_t bytes,
                           void **mapping) {
    return map_file(exchange->file, offset, bytes, PROT_READ, mapping);
}

void weft_local_abandon(struct weft_local_exchange *exchange, weft_status status) {
    struct weft_local_header *header = exchange->header;
    if (!header || atomic_exchange(&header->is_abandoned, true)) return;
    snprintf(header->detail, sizeof header->detail, "%s", weft_error_detail());
    header->status = status;
    announce_change(header);
}

void weft_local_close(struct weft_local_exchange *exchange) {
    if (!exchange->header) return;
    stop_serving(exchange);
    if (exchange->file >= 0) {
        munmap(exchange->header, exchange->mapped_bytes);
        close(exchange->file);
    } else {
        free(exchange->header);
    }
    free(exchange->seats);
    *exchange = (struct weft_local_exchange){0};
}
