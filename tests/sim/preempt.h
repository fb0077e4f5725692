/* Included ahead of the code that shares memory between ranks: there, a rank may lose its core
 * before every sequentially consistent operation. */
#ifndef TESTS_SIM_PREEMPT_H
#define TESTS_SIM_PREEMPT_H

#include <stdatomic.h>

void scheduler_maybe_switch(void);
void scheduler_maybe_stall(void);

#undef atomic_load
#undef atomic_store
#undef atomic_fetch_add
#undef atomic_fetch_sub
#undef atomic_compare_exchange_weak

#define atomic_load(at) (scheduler_maybe_switch(), atomic_load_explicit(at, memory_order_seq_cst))
#define atomic_store(at, value)                                                                    \
    (scheduler_maybe_switch(), atomic_store_explicit(at, value, memory_order_seq_cst))
#define atomic_fetch_add(at, value)                                                                \
    (scheduler_maybe_stall(), atomic_fetch_add_explicit(at, value, memory_order_seq_cst))
#define atomic_fetch_sub(at, value)                                                                \
    (scheduler_maybe_switch(), atomic_fetch_sub_explicit(at, value, memory_order_seq_cst))
#define atomic_compare_exchange_weak(at, seen, value)                                              \
    (scheduler_maybe_switch(), atomic_compare_exchange_strong(at, seen, value))

#endif
