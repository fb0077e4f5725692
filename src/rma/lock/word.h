/* A fair reader-writer lock in one word of shared memory. It never waits or wakes.
 *
 * Whoever cannot have the lock at once draws a numbered ticket, as at a counter, and takes the lock
 * when that number is being served. tests/spin/lock.pml is a model. */
#ifndef WEFT_RMA_LOCK_WORD_H
#define WEFT_RMA_LOCK_WORD_H

#include <assert.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* From the low end: the number of readers, the writer's bit, the length of the queue, and the
 * ticket at its head. Readers that are counted beside a writer have only reserved their share.
 *
 * Every change is sequentially consistent. That orders a holder's data before the next holder's,
 * and it is the fence between a release and the look for a sleeping successor. */
typedef _Atomic uint64_t weft_lock_word;

enum { WEFT_LOCK_FIELD_BITS = 21, WEFT_LOCK_LENGTH_SHIFT = 22, WEFT_LOCK_HEAD_SHIFT = 43 };

#define WEFT_LOCK_FIELD ((UINT64_C(1) << WEFT_LOCK_FIELD_BITS) - 1)
#define WEFT_LOCK_READERS WEFT_LOCK_FIELD
#define WEFT_LOCK_WRITER (UINT64_C(1) << WEFT_LOCK_FIELD_BITS)
#define WEFT_LOCK_QUEUE (WEFT_LOCK_FIELD << WEFT_LOCK_LENGTH_SHIFT)

static inline uint32_t weft_lock_readers(uint64_t word) { return word & WEFT_LOCK_READERS; }

static inline uint32_t weft_lock_queue_length(uint64_t word) {
    return word >> WEFT_LOCK_LENGTH_SHIFT & WEFT_LOCK_FIELD;
}

/* The ticket of whoever has this place in the queue, counted from 0 at the head. */
static inline uint32_t weft_lock_ticket_at(uint64_t word, uint32_t place) {
    return ((word >> WEFT_LOCK_HEAD_SHIFT) + place) & WEFT_LOCK_FIELD;
}

/* What one holder adds to the word. */
static inline uint64_t weft_lock_share(bool exclusive) { return exclusive ? WEFT_LOCK_WRITER : 1; }

/* The bits of the holders that keep this kind of holder out. */
static inline uint64_t weft_lock_conflicts(bool exclusive) {
    return exclusive ? WEFT_LOCK_WRITER | WEFT_LOCK_READERS : WEFT_LOCK_WRITER;
}

/* Takes the lock without a ticket, if nobody is queued. */
static inline bool weft_lock_try(weft_lock_word *lock, bool exclusive) {
    uint64_t word = atomic_load(lock);
    while (!(word & (weft_lock_conflicts(exclusive) | WEFT_LOCK_QUEUE)))
        if (atomic_compare_exchange_weak(lock, &word, word + weft_lock_share(exclusive)))
            return true;
    return false;
}

/* Passes the queue: counts as a reader at once, which keeps further writers out. The lock is held
 * from when it has no writer. Waiting to find it free could take for ever, since writers may hand
 * it straight to each other. */
static inline void weft_lock_reserve_share(weft_lock_word *lock) { atomic_fetch_add(lock, 1); }

static inline bool weft_lock_has_writer(weft_lock_word *lock) {
    return atomic_load(lock) & WEFT_LOCK_WRITER;
}

/* Returns the caller's ticket. */
static inline uint32_t weft_lock_join_queue(weft_lock_word *lock) {
    uint64_t word = atomic_fetch_add(lock, UINT64_C(1) << WEFT_LOCK_LENGTH_SHIFT);
    assert(weft_lock_queue_length(word) < WEFT_LOCK_FIELD);
    return weft_lock_ticket_at(word, weft_lock_queue_length(word));
}

/* Takes the lock and leaves the queue, if this ticket is at its head and the holders allow it. */
static inline bool weft_lock_try_ticket(weft_lock_word *lock, uint32_t ticket, bool exclusive) {
    uint64_t change = (UINT64_C(1) << WEFT_LOCK_HEAD_SHIFT) -
                      (UINT64_C(1) << WEFT_LOCK_LENGTH_SHIFT) + weft_lock_share(exclusive);
    uint64_t word = atomic_load(lock);
    assert(weft_lock_queue_length(word) > 0);
    while (weft_lock_ticket_at(word, 0) == ticket && !(word & weft_lock_conflicts(exclusive)))
        if (atomic_compare_exchange_weak(lock, &word, word + change)) return true;
    return false;
}

/* Returns whether somebody may have been waiting for this, and must now be told. */
static inline bool weft_lock_release(weft_lock_word *lock, bool exclusive) {
    uint64_t word = atomic_fetch_sub(lock, weft_lock_share(exclusive));
    assert(word & (exclusive ? WEFT_LOCK_WRITER : WEFT_LOCK_READERS));
    if (exclusive) return word & (WEFT_LOCK_QUEUE | WEFT_LOCK_READERS);
    return word & WEFT_LOCK_QUEUE && weft_lock_readers(word) == 1;
}

#endif
