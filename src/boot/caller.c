/* The program's own allgather in the place of a launcher. It gives every rank the same number of
 * bytes from every other, so a large job's values travel in several slices. */
#include "base/allocate.h"
#include "base/bytes.h"
#include "base/error.h"
#include "boot/boot.h"
#include "boot/card.h"

#include <stdlib.h>

enum {
    MOST_GATHERED = 4 << 20, /* in one call, unless the job has over 131,072 ranks */
    LEAST_SLICE = 32,
    GREETING_BYTES = 384 /* all versions begin by gathering so many, led by a weft_version */
};

static struct {
    weft_bootstrap bootstrap;
    char *own; /* what this rank has put */
    uint32_t own_bytes;
    char *values;   /* of all ranks, in a row */
    size_t *starts; /* by rank, and then the end */
} caller;

static void *allocate(size_t bytes) {
    return weft_allocate_or_die(bytes + 1, "the ranks' start-up data");
}

static size_t slice_of(size_t bytes) {
    return weft_min(bytes, weft_max(MOST_GATHERED / (size_t)weft_boot.size, LEAST_SLICE));
}

static weft_status allgather(const void *mine, void *all, size_t bytes) {
    int result = caller.bootstrap.allgather(mine, all, bytes, caller.bootstrap.context);
    if (result == 0) return WEFT_OK;
    return weft_fail(WEFT_ERR_CALLBACK, "weft_init: the program's allgather returned %d", result);
}

static weft_status put(unsigned round, const void *data, size_t bytes) {
    (void)round;
    caller.own = memcpy(allocate(bytes), data, bytes);
    caller.own_bytes = (uint32_t)bytes;
    return WEFT_OK;
}

static size_t length_of(size_t rank) { return caller.starts[rank + 1] - caller.starts[rank]; }

static weft_status gather_lengths(size_t *longest) {
    size_t size = (size_t)weft_boot.size;
    uint32_t *lengths = allocate(size * sizeof *lengths);
    weft_status status = allgather(&caller.own_bytes, lengths, sizeof *lengths);
    caller.starts = allocate((size + 1) * sizeof *caller.starts);
    for (size_t rank = 0; status == WEFT_OK && rank < size; rank++) {
        caller.starts[rank + 1] = caller.starts[rank] + lengths[rank];
        *longest = weft_max(*longest, lengths[rank]);
    }
    caller.values = allocate(caller.starts[size]);
    free(lengths);
    return status;
}

static weft_status gather_slice(size_t at, size_t bytes) {
    size_t size = (size_t)weft_boot.size;
    char *all = allocate((size + 1) * bytes), *mine = all + size * bytes;
    if (at < caller.own_bytes)
        memcpy(mine, caller.own + at, weft_min(bytes, caller.own_bytes - at));
    weft_status status = allgather(mine, all, bytes);
    for (size_t rank = 0; status == WEFT_OK && rank < size; rank++)
        if (at < length_of(rank))
            memcpy(caller.values + caller.starts[rank] + at, all + rank * bytes,
                   weft_min(bytes, length_of(rank) - at));
    free(all);
    return status;
}

static void forget_values(void) {
    free(caller.values);
    free(caller.starts);
    caller.values = NULL;
    caller.starts = NULL;
}

static weft_status fence(void (*overlap)(void)) {
    if (overlap) overlap();
    forget_values();
    size_t longest = 0;
    weft_status status = gather_lengths(&longest);
    for (size_t at = 0; status == WEFT_OK && at < longest; at += slice_of(longest))
        status = gather_slice(at, slice_of(longest));
    free(caller.own);
    caller.own = NULL;
    caller.own_bytes = 0;
    return status;
}

static weft_status get(unsigned round, int rank, void **data, size_t *bytes) {
    (void)round;
    *bytes = length_of((size_t)rank);
    *data = memcpy(allocate(*bytes), caller.values + caller.starts[rank], *bytes);
    return WEFT_OK;
}

static const struct weft_launcher launcher = {.name = "the program's allgather",
                                              .put = put,
                                              .fence = fence,
                                              .get = get,
                                              .forget_values = forget_values};

static weft_status read_greetings(const char *all, size_t bytes) {
    struct weft_card first = {0}, other = {0};
    memcpy(&first, all, LEAST_SLICE);
    weft_status status = WEFT_OK;
    for (int rank = 1; status == WEFT_OK && rank < weft_boot.size; rank++) {
        memcpy(&other, all + (size_t)rank * bytes, LEAST_SLICE);
        status = weft_version_check(first.version, rank, other.version);
        weft_boot.spans_hosts |= !weft_cards_share_network(&first, &other);
    }
    return status;
}

/* A greeting is the start of a card. */
weft_status weft_caller_open(const weft_bootstrap *bootstrap) {
    _Static_assert(offsetof(struct weft_card, job_id) == LEAST_SLICE, "a greeting has no secret");
    caller.bootstrap = *bootstrap;
    weft_boot = (struct weft_boot){bootstrap->rank, bootstrap->size, &launcher, false};
    struct weft_card card;
    weft_card_make(&card); /* a failure is reported when the card is made for good */
    char greeting[GREETING_BYTES] = "";
    memcpy(greeting, &card, LEAST_SLICE);
    size_t bytes = slice_of(sizeof greeting);
    char *all = allocate((size_t)weft_boot.size * bytes);
    weft_status status = allgather(greeting, all, bytes);
    if (status == WEFT_OK) status = read_greetings(all, bytes);
    free(all);
    return status;
}
