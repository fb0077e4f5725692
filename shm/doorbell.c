/* Every access here is sequentially consistent, which costs little beside a system call. */
#include "shm/doorbell.h"

#include "base/clock.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* An unpark sets both bits. The one sleep or park that it ends clears the first. Only a park clears
 * the second, when it tells its caller of the unpark. */
enum { UNPARK_PENDING = 1, UNPARK_UNREPORTED = 2 };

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

uint32_t weft_doorbell_arm(struct weft_doorbell *doorbell, enum weft_sleeper who) {
    /* The ticket comes first, so that whoever clears this bit also outdates the ticket. */
    uint32_t ticket = atomic_load(&doorbell->rings[who]);
    atomic_fetch_or(&doorbell->armed, 1U << who);
    /* Pairs with the waker's fence or reservation before weft_doorbell_armed. */
    atomic_thread_fence(memory_order_seq_cst);
    return ticket;
}

void weft_doorbell_sleep(struct weft_doorbell *doorbell, enum weft_sleeper who, uint32_t ticket,
                         uint64_t timeout_ns) {
    bool can_be_unparked = who == WEFT_SLEEPER_PROGRESS;
    if (!can_be_unparked || !(atomic_load(&doorbell->unparks) & UNPARK_PENDING))
        wait_while(&doorbell->rings[who], ticket, timeout_ns);
    if (can_be_unparked) atomic_fetch_and(&doorbell->unparks, ~(uint32_t)UNPARK_PENDING);
}

void weft_doorbell_ring(struct weft_doorbell *doorbell, uint32_t sleepers) {
    sleepers &= atomic_fetch_and(&doorbell->armed, ~sleepers);
    if (sleepers & WEFT_DOORBELL_PROGRAM) wake_all(&doorbell->rings[WEFT_SLEEPER_PROGRAM]);
    if (sleepers & WEFT_DOORBELL_PROGRESS) wake_all(&doorbell->rings[WEFT_SLEEPER_PROGRESS]);
}

void weft_doorbell_unpark(struct weft_doorbell *doorbell) {
    /* If an earlier unpark is still pending, its wake-up serves for this one too. */
    if (!(atomic_fetch_or(&doorbell->unparks, UNPARK_PENDING | UNPARK_UNREPORTED) & UNPARK_PENDING))
        wake_all(&doorbell->rings[WEFT_SLEEPER_PROGRESS]);
}

bool weft_doorbell_park(struct weft_doorbell *doorbell, uint64_t timeout_ns) {
    _Atomic uint32_t *rings = &doorbell->rings[WEFT_SLEEPER_PROGRESS];
    uint32_t ticket = atomic_load(rings);
    if (!atomic_load(&doorbell->unparks)) wait_while(rings, ticket, timeout_ns);
    return atomic_exchange(&doorbell->unparks, 0);
}
