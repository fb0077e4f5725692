/* Every access here is sequentially consistent: all are next to a system call. */
#include "shm/bell.h"

#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A knock ends one sleep or doze, and stays on record until a doze reports it. */
enum { KNOCK_UNHEARD = 1, KNOCK_UNREPORTED = 2 };

static void wait_while(_Atomic uint32_t *rings, uint32_t ticket, uint64_t timeout_ns) {
    if (timeout_ns == 0) return;
    struct timespec limit = {(time_t)(timeout_ns / 1000000000), (long)(timeout_ns % 1000000000)};
    syscall(SYS_futex, rings, FUTEX_WAIT, ticket, timeout_ns == WEFT_FOREVER ? NULL : &limit);
}

static void wake_all(_Atomic uint32_t *rings) {
    int saved_errno = errno;
    atomic_fetch_add(rings, 1);
    syscall(SYS_futex, rings, FUTEX_WAKE, INT_MAX);
    errno = saved_errno;
}

uint32_t weft_bell_arm(struct weft_bell *bell, enum weft_sleeper who) {
    /* The ticket comes first, so that whoever clears this bit also outdates the ticket. */
    uint32_t ticket = atomic_load(&bell->rings[who]);
    atomic_fetch_or(&bell->armed, 1U << who);
    /* Pairs with the waker's fence or reservation before weft_bell_armed. */
    atomic_thread_fence(memory_order_seq_cst);
    return ticket;
}

void weft_bell_sleep(struct weft_bell *bell, enum weft_sleeper who, uint32_t ticket,
                     uint64_t timeout_ns) {
    bool hears_knocks = who == WEFT_SLEEPER_HELPER;
    if (!hears_knocks || !(atomic_load(&bell->knocks) & KNOCK_UNHEARD))
        wait_while(&bell->rings[who], ticket, timeout_ns);
    if (hears_knocks) atomic_fetch_and(&bell->knocks, ~(uint32_t)KNOCK_UNHEARD);
}

void weft_bell_ring(struct weft_bell *bell, uint32_t sleepers) {
    sleepers &= atomic_fetch_and(&bell->armed, ~sleepers);
    if (sleepers & WEFT_BELL_PROGRAM) wake_all(&bell->rings[WEFT_SLEEPER_PROGRAM]);
    if (sleepers & WEFT_BELL_HELPER) wake_all(&bell->rings[WEFT_SLEEPER_HELPER]);
}

void weft_bell_knock(struct weft_bell *bell) {
    /* If an earlier knock is still unheard, its wake-up serves for this one too. */
    if (!(atomic_fetch_or(&bell->knocks, KNOCK_UNHEARD | KNOCK_UNREPORTED) & KNOCK_UNHEARD))
        wake_all(&bell->rings[WEFT_SLEEPER_HELPER]);
}

bool weft_bell_doze(struct weft_bell *bell, uint64_t timeout_ns) {
    _Atomic uint32_t *rings = &bell->rings[WEFT_SLEEPER_HELPER];
    uint32_t ticket = atomic_load(rings);
    if (!atomic_load(&bell->knocks)) wait_while(rings, ticket, timeout_ns);
    return atomic_exchange(&bell->knocks, 0);
}
