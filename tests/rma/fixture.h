/* A window of any kind, with what the tests need to use all kinds alike. */
#ifndef TESTS_RMA_FIXTURE_H
#define TESTS_RMA_FIXTURE_H

#include "support/ranks.h"

enum kind { ALLOCATED, CREATED, OVER_LIBRARY_MEMORY, SHARED, DYNAMIC, KINDS };
enum { MOST_RANKS = 8, WORD = 8 };

/* A window's accumulates exclude each other in stripes of this many bytes. */
enum { STRIPE = 16384 };

struct fixture {
    enum kind kind;
    weft_team *team; /* the job's ranks, or for a shared window the node's */
    int rank;
    int size;
    int next;
    int previous;
    int last; /* on another node than rank 0, if there is one */
    weft_window *window;
    size_t bytes;
    unsigned char *memory; /* starts zeroed */
    int64_t *words;        /* the same */
    uint64_t starts[MOST_RANKS];
};

struct fixture fixture_open(enum kind kind, size_t bytes);
struct fixture fixture_open_with(enum kind kind, size_t bytes, unsigned window_flags);
void fixture_close(struct fixture *f);
void for_each_kind(size_t bytes, void (*test)(struct fixture *f));

/* For what the kind does not change: one that the node maps, and one that it does not. */
void for_two_kinds(size_t bytes, void (*test)(struct fixture *f));

static inline uint64_t byte_at(const struct fixture *f, int rank, size_t offset) {
    return f->starts[rank] + offset;
}

static inline uint64_t word_at(const struct fixture *f, int rank, size_t index) {
    return byte_at(f, rank, index * WORD);
}

/* A barrier that also orders loads and stores on the window. */
void sync_ranks(const struct fixture *f);

/* Within an epoch, and locally complete on return under a lock. */
int64_t get_word(const struct fixture *f, int rank, size_t index);
void put_word(const struct fixture *f, int rank, size_t index, int64_t value);

/* Adds 1, and does not wait for anything. */
void increment(const struct fixture *f, int rank, size_t index);

/* An empty message. */
void nudge(const struct fixture *f, int rank);
void await_nudge(const struct fixture *f, int rank);

/* Bytes that differ by place and by `salt`. */
void *new_pattern(size_t bytes, int salt);
bool has_pattern(const void *data, size_t bytes, int salt);
bool is_zero(const void *data, size_t bytes);

uint64_t frames_sent(void);

/* Collective: whether small puts to the next rank are RDMA. Fences and posts then cost more frames.
 */
bool has_hardware_rdma(void);

/* Sends what has been issued under a deferred lock, and returns when the target has answered it in
 * any way. `before` is lock_answers() from before the lock call. */
uint64_t lock_answers(void);
void await_lock_answer(uint64_t before);

/* Whether this rank's locks on a rank of the job travel as requests. */
bool is_reached_by_frames(int rank);

#endif
