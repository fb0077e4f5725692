/* Reference counts on immutable objects. A count of 0 marks an object that is never freed. */
#ifndef WEFT_DATA_REFERENCES_H
#define WEFT_DATA_REFERENCES_H

#include <stdatomic.h>
#include <stdbool.h>

/* Relaxed: the caller holds a reference, so the count cannot reach 0 meanwhile. */
static inline bool weft_is_counted(const atomic_size_t *references) {
    return atomic_load_explicit((atomic_size_t *)references, memory_order_relaxed) != 0;
}

static inline void weft_reference_add(const atomic_size_t *references) {
    if (weft_is_counted(references))
        atomic_fetch_add_explicit((atomic_size_t *)references, 1, memory_order_relaxed);
}

/* Returns whether that was the last reference. The release of every drop pairs with the acquire of
 * the last, so that all uses of the object come before it is freed. */
static inline bool weft_reference_drop(const atomic_size_t *references) {
    return weft_is_counted(references) &&
           atomic_fetch_sub_explicit((atomic_size_t *)references, 1, memory_order_acq_rel) == 1;
}

#endif
