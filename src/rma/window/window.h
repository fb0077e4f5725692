/* A window, as one rank sees it. Guarded by the worker's lock, unless noted. */
#ifndef WEFT_RMA_WINDOW_WINDOW_H
#define WEFT_RMA_WINDOW_WINDOW_H

#include "base/list.h"
#include "dispatch/dispatch.h"
#include "group/rank_map.h"
#include "rma/lock/guard.h"
#include "rma/lock/state.h"
#include "rma/state.h"
#include "rma/window/regions.h"
#include "transport/transport.h"
#include "weft/window.h"

struct weft_channel;
struct weft_part_info;

/* The kind of this rank's access epoch. */
enum weft_access {
    WEFT_ACCESS_NONE,
    WEFT_ACCESS_CHANGING, /* a call that opens or ends one is waiting */
    WEFT_ACCESS_FENCE,
    WEFT_ACCESS_START,
    WEFT_ACCESS_LOCK,
    WEFT_ACCESS_LOCK_ALL
};

/* What this rank holds, or has asked for, on a target. */
enum weft_hold { WEFT_HOLD_NOTHING, WEFT_HOLD_SHARED, WEFT_HOLD_EXCLUSIVE };

/* One rank of the window. Unless it is a neighbour, it is all zero until it is used, so that it
 * takes no memory. Its size, unit, window, peer, method and misalignment are set if `is_known`. */
struct weft_target {
    /* Its memory, while operations may be plain loads and stores. Read without the lock. */
    _Atomic(char *) open;
    uint64_t size;
    uint64_t unit;
    struct weft_channel *channel; /* made on first use */
    struct weft_guard *guard;     /* null unless its lock is taken in shared memory */
    /* Null unless it is mapped. Null in a dynamic window too, where offsets are addresses. */
    char *memory;
    uint32_t window;          /* its number for this window */
    int peer;                 /* its rank in the job */
    int place;                /* 1 + its index in `touched`, or 0 */
    uint8_t hold;             /* a weft_hold */
    bool is_changing;         /* a call is waiting to lock it, or to end its epoch */
    uint8_t method;           /* a weft_method_number */
    uint8_t misalignment : 3; /* of its memory, from a multiple of 8 */
    bool is_known : 1;
    bool is_awaited : 1;  /* this rank has posted to it, and it has not completed */
    bool is_answered : 1; /* it is among the `answered_origins` */
    bool is_listed : 1;   /* while a list of ranks is checked for repeats */
};

/* Each set holds the one after it. */
enum weft_channel_set_kind {
    WEFT_CHANNELS_ALL,
    WEFT_CHANNELS_UNFLUSHED, /* a flush may have something to do there */
    WEFT_CHANNELS_BUSY,      /* so may a local flush */
    WEFT_CHANNEL_SETS
};

struct weft_channel_set {
    struct weft_channel **members;
    int count;
    int capacity;
};

/* How many threads are in weft_signal_wait. In a large window several ranks share one count, which
 * only causes a wake-up too many. */
struct weft_watchers {
    alignas(WEFT_CACHE_LINE) atomic_uint count;
};

enum { WEFT_WATCHER_COUNTS = 64 };

enum weft_fence_way { WEFT_FENCE_FLUSHED, WEFT_FENCE_PAIRED, WEFT_FENCE_COUNTED };

/* See epoch/fence.c. */
struct weft_fences {
    enum weft_fence_way way;
    uint32_t parity;      /* WEFT_FLAG_ODD or 0, for this rank's fragments */
    unsigned flags_heard; /* that no fence here has taken yet */
    bool is_counting;
    bool has_made_transfers;
    /* By rank: the flags of the last fence that it may still be waiting for. Null before one. */
    uint16_t *flags_for;
};

enum { WEFT_WINDOW_NAME_SIZE = 128 };

struct weft_window {
    int size; /* 0 once freed */
    int rank;
    struct weft_target *targets;     /* sparse, as are the other arrays by rank */
    _Atomic enum weft_access access; /* read without the worker's lock by a flush */
    weft_window_kind kind;
    uint32_t number;
    struct weft_worker *worker;
    struct weft_rank_map *rank_map;
    weft_team *team;   /* null while it is being made */
    bool is_unordered; /* see WEFT_WINDOW_UNORDERED */
    struct weft_channel_set channels[WEFT_CHANNEL_SETS];

    /* The targets of the current access epoch */
    int *touched;
    int touched_count;
    bool unchecked; /* a lock-all that takes no locks */
    struct weft_fences fences;

    /* The exposure epoch */
    bool is_posted;
    uint64_t posted_at; /* if any origin is on another node */
    size_t origins_awaited;
    const struct weft_endpoint *lost_origin; /* one that will never complete, or null */
    int *answered_origins; /* without progress threads: those whose answers may not have left */
    int answered_count;
    int *posted_neighbours; /* those that may yet complete by a handshake */
    int posted_count;

    /* The ranks that share this rank's guards, itself included */
    int *neighbours;
    int neighbour_count;
    int slot; /* this rank's index among them */
    struct weft_segment *segment;
    bool has_used_segment;               /* an earlier window's, so it did not come zeroed */
    struct weft_watchers *watchers;      /* in it */
    atomic_uchar *handshakes;            /* in it too */
    struct weft_segment **part_segments; /* by slot, for parts in a neighbour's heap; or null */

    /* See parts.h */
    struct weft_part_info *parts;
    bool owns_parts; /* they are not in the segment */
    bool has_parts;
    struct weft_list postponed;

    /* For direct transfers: this rank's part, and by slot the neighbours', or null if none has any.
     */
    struct weft_registered registered[WEFT_TRANSPORTS];
    struct weft_remote_memory *near_parts;

    struct weft_window_locks locks;
    struct weft_regions regions;
    struct weft_directory *directory; /* null unless it is dynamic, and on RDMA hardware */
    struct weft_list refused_groups;  /* see access/refuse.c */
    struct weft_link spare_link;
    char name[WEFT_WINDOW_NAME_SIZE];
};

static inline struct weft_target *weft_own_part(const weft_window *window) {
    return &window->targets[window->rank];
}

static inline int weft_window_peer(const weft_window *window, int rank) {
    return window->rank_map->job_ranks[rank];
}

/* parts.c */
void weft_target_learn(const weft_window *window, int rank);

static inline struct weft_target *weft_known_target(const weft_window *window, int rank) {
    if (!window->targets[rank].is_known) weft_target_learn(window, rank);
    return &window->targets[rank];
}

/* The guards lie in the order of the slots. */
static inline size_t weft_neighbour_slot(const weft_window *window,
                                         const struct weft_target *neighbour) {
    const char *first = (const char *)window->targets[window->neighbours[0]].guard;
    return (size_t)((const char *)neighbour->guard - first) /
           weft_guard_size((size_t)window->neighbour_count);
}

static inline atomic_uint *weft_watchers_of(const weft_window *window, int rank) {
    return &window->watchers[(unsigned)rank % WEFT_WATCHER_COUNTS].count;
}

/* Whether its memory is the program's, and so may be another window's too. */
static inline bool weft_window_borrows(const weft_window *window) {
    return window->kind == WEFT_WINDOW_CREATED || window->kind == WEFT_WINDOW_DYNAMIC;
}

/* After this rank has changed a neighbour's part. The load is relaxed and has no fence before it: a
 * watcher that it misses has only just begun, and looks again soon. */
static inline void weft_wake_watchers(const weft_window *window, int rank) {
    if (atomic_load_explicit(weft_watchers_of(window, rank), memory_order_relaxed) == 0) return;
    /* Pairs with the fence with which the watcher arms its wake-up. */
    atomic_thread_fence(memory_order_seq_cst);
    weft_wake_peer(window->worker, window->targets[rank].peer);
}

/* Relaxed: the program orders the calls that change the epoch against those that rely on it. */
static inline enum weft_access weft_access_of(const weft_window *window) {
    return atomic_load_explicit(&window->access, memory_order_relaxed);
}

static inline void weft_set_access(weft_window *window, enum weft_access access) {
    atomic_store_explicit(&window->access, access, memory_order_relaxed);
}

/* An empty window of those ranks, with a number. */
weft_status weft_window_new(struct weft_worker *worker, struct weft_rank_map *rank_map,
                            weft_window **result);
__attribute__((cold)) weft_status weft_fail_window_memory(int size);
void weft_window_destroy(weft_window *window);

/* Null if no window has that number now. */
weft_window *weft_window_find(const struct weft_worker *worker, uint32_t number);

/* The first window whose number is at least `number`, or null. */
weft_window *weft_window_from(const struct weft_worker *worker, uint32_t number);
void weft_windows_stop(struct weft_worker *worker);

/* weft_fail, with the call and the window named first. */
__attribute__((cold, format(printf, 4, 5))) weft_status weft_window_fail(weft_status status,
                                                                         const char *call,
                                                                         const weft_window *window,
                                                                         const char *format, ...);

/* The error for a window that is not there, or else for a rank that is not in it. */
__attribute__((cold)) weft_status weft_window_refuse(const char *call, const weft_window *window,
                                                     int rank);

static inline bool weft_window_has(const weft_window *window, int rank) {
    return window && (unsigned)rank < (unsigned)window->size;
}

/* Whether a rank that a record names is in the window, and is the one that sent the record. */
static inline bool weft_window_rank_is(const weft_window *window, uint32_t rank,
                                       const struct weft_endpoint *source) {
    return rank < (uint32_t)window->size && weft_window_peer(window, (int)rank) == source->peer;
}

/* How a public call on a window begins. The worker's lock is held if, and only if, it succeeds. */
static inline weft_status weft_window_begin_on(const char *call, const weft_window *window,
                                               int target) {
    weft_status status = weft_call_begin(call);
    if (status != WEFT_OK || weft_window_has(window, target)) return status;
    return weft_call_end(weft_window_refuse(call, window, target));
}

static inline weft_status weft_window_begin(const char *call, const weft_window *window) {
    return weft_window_begin_on(call, window, 0);
}

#endif
