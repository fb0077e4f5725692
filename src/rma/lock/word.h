/* A fair reader-writer lock in one word of shared memory. It never waits or wakes. */
#ifndef WEFT_RMA_LOCK_WORD_H
#define WEFT_RMA_LOCK_WORD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* From the low end: the number of readers, the writer's bit, the ticket whose turn it is, and the
 * next ticket. The queue is empty when the last two are equal.
 *
 * Every change is sequentially consistent. That orders a holder's data before the next holder's,
 * and it is the fence between a release and the look for a sleeping successor. */
typedef _Atomic uint64_t weft_lock_word;

enum { WEFT_LOCK_FIELD_BITS = 21, WEFT_TURN_SHIFT = 22, WEFT_TICKET_SHIFT = 43 };

#define WEFT_LOCK_FIELD ((UINT64_C(1) << WEFT_LOCK_FIELD_BITS) - 1)
#define WEFT_LOCK_WRITER (UINT64_C(1) << WEFT_LOCK_FIELD_BITS)

static inline uint32_t weft_lock_readers(uint64_t word) { return word & WEFT_LOCK_FIELD; }

static inline uint32_t weft_lock_turn(uint64_t word) {
    return word >> WEFT_TURN_SHIFT & WEFT_LOCK_FIELD;
}

static inline uint32_t weft_lock_queue_length(uint64_t word) {
    return ((word >> WEFT_TICKET_SHIFT) - weft_lock_turn(word)) & WEFT_LOCK_FIELD;
}

static inline uint64_t weft_lock_share(bool exclusive) { return exclusive ? WEFT_LOCK_WRITER : 1; }

static inline bool weft_lock_admits(uint64_t word, bool exclusive) {
    return !(word & (exclusive ? WEFT_LOCK_WRITER | WEFT_LOCK_FIELD : WEFT_LOCK_WRITER));
}

/* Takes the lock without a ticket, if nobody is queued. */
static inline bool weft_lock_try(weft_lock_word *lock, bool exclusive) {
    uint64_t word = atomic_load(lock);
    while (weft_lock_admits(word, exclusive) && weft_lock_queue_length(word) == 0)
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

static inline uint32_t weft_lock_join_queue(weft_lock_word *lock) {
    return (uint32_t)(atomic_fetch_add(lock, UINT64_C(1) << WEFT_TICKET_SHIFT) >>
                      WEFT_TICKET_SHIFT);
}

/* Takes the lock if it is this ticket's turn and the holders allow it, and passes the turn on. */
static inline bool weft_lock_take_turn(weft_lock_word *lock, uint32_t ticket, bool exclusive) {
    uint64_t word = atomic_load(lock);
    uint64_t next_turn = ((ticket + 1) & WEFT_LOCK_FIELD) << WEFT_TURN_SHIFT;
    while (weft_lock_turn(word) == ticket && weft_lock_admits(word, exclusive)) {
        uint64_t taken = (word & ~(WEFT_LOCK_FIELD << WEFT_TURN_SHIFT)) | next_turn;
        if (atomic_compare_exchange_weak(lock, &word, taken + weft_lock_share(exclusive)))
            return true;
    }
    return false;
}

/* Returns whether the head of the queue must now be told. */
static inline bool weft_lock_release(weft_lock_word *lock, bool exclusive) {
    uint64_t word = atomic_fetch_sub(lock, weft_lock_share(exclusive)) - weft_lock_share(exclusive);
    return weft_lock_queue_length(word) > 0 && (exclusive || weft_lock_readers(word) == 0);
}

#endif
