/* The kernel reports through a userfaultfd whatever takes pages away: munmap, mremap, madvise, brk,
 * or a mapping placed on top. It holds the thread that did so until the report has been read, so a
 * thread of our own reads them. Mappings are registered for write protection, which is never turned
 * on, so no page fault comes here.
 *
 * A report comes after the unmapping, when another thread may already have mapped the address
 * again, and shmat with SHM_REMAP makes none. So a range is trusted only after a probe, too. */
#include "fabric/monitor.h"

#include "base/bytes.h"
#include "base/log.h"
#include "base/thread.h"
#include "fabric/userfault.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { REFUSALS = 8, USES_OF_A_REFUSAL = 256 };

/* Pages that could not be monitored. Finding that out again is slow, so it is done only now and
 * then. */
struct refusal {
    uintptr_t start, end;
    unsigned uses_left;
};

/* One for the process, because a mapping can belong to only one userfaultfd. */
static struct monitor {
    pthread_mutex_t users_lock;
    unsigned users;
    pthread_t thread;
    int fd, stop_fd;
    /* Whoever holds this must not allocate or free: a thread inside free() may be waiting for us.
     */
    pthread_mutex_t lock;
    struct weft_list ranges;
    struct refusal refusals[REFUSALS];
    unsigned next_refusal;
    _Atomic unsigned changes;
} monitor = {.users_lock = PTHREAD_MUTEX_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};

static void mark_changed(uintptr_t start, uintptr_t end) {
    for (struct weft_link *link = monitor.ranges.first; link; link = link->next) {
        struct weft_monitored *range = WEFT_CONTAINER(link, struct weft_monitored, link);
        if (range->pages.bounds[0] >= end || range->pages.bounds[range->pages.count] <= start)
            continue;
        atomic_store_explicit(&range->has_changed, true, memory_order_relaxed);
        /* Release: pairs with the acquire in weft_monitor_changes. */
        atomic_fetch_add_explicit(&monitor.changes, 1, memory_order_release);
    }
}

static void *read_reports(void *unused) {
    struct pollfd waits[] = {{.fd = monitor.fd, .events = POLLIN},
                             {.fd = monitor.stop_fd, .events = POLLIN}};
    while (!waits[1].revents) {
        poll(waits, 2, -1);
        /* Reading lets the other thread go on, so the lock must cover it too. */
        pthread_mutex_lock(&monitor.lock);
        uintptr_t start, end;
        if (weft_userfault_read(monitor.fd, &start, &end)) mark_changed(start, end);
        pthread_mutex_unlock(&monitor.lock);
    }
    /* Before the C library discards this thread's stack, which might be reported to nobody. */
    close(monitor.fd);
    return unused;
}

/* A child's copy would keep the userfaultfd alive, and its parent waiting, with nobody to read. */
static void forget_in_child(void) {
    if (monitor.users > 0) {
        close(monitor.fd);
        close(monitor.stop_fd);
    }
    monitor = (struct monitor){.users_lock = PTHREAD_MUTEX_INITIALIZER,
                               .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void add_fork_handler(void) { pthread_atfork(NULL, NULL, forget_in_child); }

/* Returns 0 or an errno. */
static int start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_fork_handler);
    monitor.fd = weft_userfault_open();
    if (monitor.fd < 0) return -monitor.fd;
    monitor.stop_fd = eventfd(0, EFD_CLOEXEC);
    int error =
        monitor.stop_fd < 0 ? errno : weft_thread_create(&monitor.thread, read_reports, NULL);
    if (error) close(monitor.fd);
    if (error && monitor.stop_fd >= 0) close(monitor.stop_fd);
    return error;
}

bool weft_monitor_acquire(void) {
    pthread_mutex_lock(&monitor.users_lock);
    int error = monitor.users == 0 ? start() : 0;
    if (!error) monitor.users++;
    pthread_mutex_unlock(&monitor.users_lock);
    if (error)
        weft_log(WEFT_LOG_INFO, "registrations are not cached, for lack of a userfaultfd: %s",
                 strerror(error));
    return !error;
}

void weft_monitor_release(void) {
    pthread_mutex_lock(&monitor.users_lock);
    if (monitor.users == 1) {
        eventfd_write(monitor.stop_fd, 1);
        pthread_join(monitor.thread, NULL);
        close(monitor.stop_fd);
    }
    monitor.users--;
    pthread_mutex_unlock(&monitor.users_lock);
}

/* A report under way may be about other memory, and is soon read. */
static bool is_registered(uintptr_t start, uintptr_t end) {
    enum { TRIES = 4 };
    for (int tries = 0; tries < TRIES; tries++) {
        enum weft_userfault_state state = weft_userfault_probe(monitor.fd, start, end);
        if (state != WEFT_USERFAULT_REPORTING) return state == WEFT_USERFAULT_REGISTERED;
        sched_yield();
    }
    return false;
}

static bool was_refused(uintptr_t start, uintptr_t end) {
    pthread_mutex_lock(&monitor.lock);
    struct refusal *found = monitor.refusals, *last = monitor.refusals + REFUSALS;
    while (found < last && !(found->uses_left > 0 && found->start <= start && end <= found->end))
        found++;
    if (found < last) found->uses_left--;
    pthread_mutex_unlock(&monitor.lock);
    return found < last;
}

static void note_refusal(struct weft_mappings pages) {
    pthread_mutex_lock(&monitor.lock);
    monitor.refusals[monitor.next_refusal++ % REFUSALS] =
        (struct refusal){pages.bounds[0], pages.bounds[pages.count], USES_OF_A_REFUSAL};
    pthread_mutex_unlock(&monitor.lock);
}

/* Whole mappings are registered. A part would split its mapping, which mremap then refuses. */
static bool register_mappings(uintptr_t start, uintptr_t end, struct weft_mappings *pages) {
    struct weft_mappings range = {.count = 1, .bounds = {start, end}};
    *pages = range;
    /* The second call fails if the program has registered the mapping with its own userfaultfd. */
    if (is_registered(start, end)) return weft_userfault_register(monitor.fd, start, end);
    if (was_refused(start, end)) return false;
    if (!weft_mappings_find_private(start, end, pages) ||
        !weft_userfault_register(monitor.fd, pages->bounds[0], pages->bounds[pages->count])) {
        note_refusal(range);
        return false;
    }
    pages->bounds[0] = start;
    pages->bounds[pages->count] = end;
    return true;
}

bool weft_monitor_add(struct weft_monitored *range, const void *memory, size_t bytes) {
    size_t page = (size_t)getpagesize();
    uintptr_t start = (uintptr_t)memory & ~(page - 1);
    if (!register_mappings(start, weft_round_up((uintptr_t)memory + bytes, page), &range->pages))
        return false;
    atomic_init(&range->has_changed, false);
    pthread_mutex_lock(&monitor.lock);
    weft_list_append(&monitor.ranges, &range->link);
    pthread_mutex_unlock(&monitor.lock);
    return true;
}

void weft_monitor_remove(struct weft_monitored *range) {
    pthread_mutex_lock(&monitor.lock);
    weft_list_remove(&monitor.ranges, &range->link);
    pthread_mutex_unlock(&monitor.lock);
}

bool weft_monitor_is_intact(struct weft_monitored *range) {
    for (unsigned i = 0; i < range->pages.count; i++)
        if (!is_registered(range->pages.bounds[i], range->pages.bounds[i + 1])) return false;
    /* Every earlier report has now been read, under the lock, which also orders this load. */
    pthread_mutex_lock(&monitor.lock);
    bool has_changed = atomic_load_explicit(&range->has_changed, memory_order_relaxed);
    pthread_mutex_unlock(&monitor.lock);
    return !has_changed;
}

unsigned weft_monitor_changes(void) {
    /* Acquire: pairs with the release in mark_changed. */
    return atomic_load_explicit(&monitor.changes, memory_order_acquire);
}
