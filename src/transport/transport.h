/* What dispatch asks of a transport; shm/ and fabric/ implement it.
 *
 * A peer is a number for another process. The ranks of the job are peers 0 to size - 1, and
 * `connect` gives higher numbers to processes outside it. Calls are made one at a time, except
 * those marked "any thread", and none of them waits for a peer. */
#ifndef WEFT_TRANSPORT_TRANSPORT_H
#define WEFT_TRANSPORT_TRANSPORT_H

#include "weft/common.h"

struct weft_transport;

/* A rail is one network device that leads to a peer. A transport with several spreads its direct
 * transfers over them; its frames still arrive in order. */
enum { WEFT_MAX_RAILS = 4 };

enum { WEFT_MOST_PEERS = 1 << 28 };

/* Where memory lives. A transport refuses to register or transfer a kind that it cannot reach. */
enum weft_memory_kind { WEFT_MEMORY_HOST };

/* What a transport can do for every peer that it reaches. Upper layers choose their protocols by
 * these, and never by which transport it is. */
struct weft_capabilities {
    /* It has weft_node_ops: peers can map each other's segments and wake each other. */
    bool maps_memory;
    /* Direct transfers are copies by the calling thread, complete when `direct` returns. */
    bool copies_directly;
    /* Direct transfers are RDMA: they complete later, from `poll`. */
    bool rdma;
    /* With `rdma`: the adapter serves them, so they need nothing of the target's CPU. */
    bool hardware_rdma;
    /* A put that has completed is visible at its target, and so needs no flush. */
    bool puts_complete_remotely;
    /* Direct transfers to one peer take effect in the order of their starts. They are never
     * ordered against frames. */
    bool orders_transfers;
    /* A frame costs a system call or a packet, so it pays to put several records in one. */
    bool prefers_batches;
    /* Small frames take little of its queue, so several may share a credit. */
    bool shares_credits;
    /* `reserve` gives the very memory that the peer will read, so small frames make a pipeline. */
    bool frames_are_shared;
    /* `direct_threshold` is only where a direct transfer may begin to win; timing decides. Only
     * with `copies_directly`. */
    bool direct_is_contested;
    unsigned rails;
    size_t max_frame;         /* a multiple of 8, at least 8 KiB, the same on all ranks */
    size_t max_outside_frame; /* 0, or a lower limit on which all jobs agree */
    size_t largest_eager;     /* 0, or the size above which a rendezvous beats a single frame */
    size_t direct_threshold;  /* from this size up, a direct transfer beats frames */
    size_t loan_threshold;    /* 0, or the size from which `lend` beats a copy */
};

/* Those who sleep on a transport. */
enum weft_sleeper {
    WEFT_SLEEPER_PROGRAM, /* the program's waiting threads: any frame wakes all of them */
    WEFT_SLEEPER_PROGRESS /* one progress thread: only an urgent frame wakes it */
};

/* What a rank's program is doing. Only a hint for choosing the faster of two right ways. */
enum weft_activity {
    WEFT_COMPUTING,
    WEFT_POLLING,
    WEFT_ASLEEP,
    WEFT_COMPUTING_IN_OVERLAP /* it computes while nonblocking messages or collectives of its own go
                                 on */
};

static inline bool weft_is_computing(enum weft_activity activity) {
    return activity == WEFT_COMPUTING || activity == WEFT_COMPUTING_IN_OVERLAP;
}

/* Memory that the ranks of a node can map. */
struct weft_segment {
    void *base; /* page-aligned, zeroed at first */
    size_t size;
    uint64_t name; /* by which peers attach */
    bool
        is_internal; /* set by its user: it has none of the program's data for a child to inherit */
};

/* A range of this process's memory. */
struct weft_memory {
    void *base;
    size_t bytes;
    enum weft_memory_kind kind;
    bool is_read_only; /* for a registration: peers will only get from it */
};

/* How peers reach registered memory. Byte n of it is at address + n. */
struct weft_remote_memory {
    uint64_t address;
    uint64_t keys[WEFT_MAX_RAILS];
};

struct weft_registration;

enum weft_direct_kind {
    WEFT_DIRECT_GET, /* completes when the data have arrived */
    WEFT_DIRECT_PUT, /* completes when its source may be reused */
    /* Completes when all earlier transfers to the peer have, and the puts among them are visible
     * there. It has no local memory, and `remote` names any registered byte of the peer. */
    WEFT_DIRECT_FLUSH
};

/* A transfer between this rank's memory, which need not be registered, and a peer's. */
struct weft_direct {
    int peer;
    enum weft_direct_kind kind;
    struct weft_memory local;
    struct weft_remote_memory remote; /* of the first byte */
    /* Called once, from `direct` itself or from `poll`. A transfer fails only if its peer is lost,
     * and `lose` has then been called first. */
    void (*done)(struct weft_direct *direct, weft_status status);
};

/* Data that a frame takes from where they are. */
struct weft_loan {
    const void *data;
    size_t bytes;
    void *place; /* in the frame, where they would have been copied */
    /* Called once, from `poll`, when the data may be changed again. As with a copy, that does not
     * say that the frame will arrive. */
    void (*returned)(struct weft_loan *loan);
};

/* All that a process outside the job needs to reach this one through one transport. */
struct weft_address {
    uint8_t bytes[256];
};

struct weft_transport_ops {
    /* Frames between two ranks arrive once and in order, aligned to 8 bytes, or else the peer is
     * reported lost. `reserve` gives `size` bytes to fill, or null for "no room"; the next call
     * must then be `lend` or `commit`. */
    void *(*reserve)(struct weft_transport *transport, int peer, size_t size);
    void (*commit)(struct weft_transport *transport, int peer, size_t size, bool urgent);

    /* Only with a `loan_threshold`, and at most once between `reserve` and `commit`. Returns false
     * if the caller must copy the data after all. */
    bool (*lend)(struct weft_transport *transport, int peer, struct weft_loan *loan);

    /* Passes a bounded number of frames to `deliver`, and returns how many events it saw. It is
     * never re-entered, but the calls that it makes may send and start transfers. */
    unsigned (*poll)(struct weft_transport *transport);

    /* Whether something committed or started still needs this rank to poll. */
    bool (*busy)(struct weft_transport *transport);

    /* Whether a committed frame to this peer would stay here if this rank stopped polling. Null if
     * a commit always suffices. */
    bool (*has_unsent)(struct weft_transport *transport, int peer);

    /* Says that the next frame to this peer may be the last before `close`. `busy` then holds until
     * it has arrived, or the peer has closed or stands still. Null if a commit always suffices. */
    void (*linger)(struct weft_transport *transport, int peer);

    /* Sleeping. `arm` is a full fence; it returns false if a frame is already on its way in.
     * `sleep` (any thread) returns at once if a frame or a wake-up has come since that `arm`, and
     * may return early. `wake` (any thread) starts with a full fence, and is cheap if nobody is
     * armed. Between nodes only a progress thread sleeps, and every frame is urgent. */
    bool (*arm)(struct weft_transport *transport, enum weft_sleeper who, uint32_t *ticket);
    void (*sleep)(struct weft_transport *transport, enum weft_sleeper who, uint32_t ticket,
                  uint64_t timeout_ns);
    void (*wake)(struct weft_transport *transport, enum weft_sleeper who);

    /* Direct transfers. `register_memory` returns false if peers cannot reach this memory directly.
     * `direct` returns false, having changed nothing, if the caller must use frames instead; it
     * never refuses a flush. */
    bool (*register_memory)(struct weft_transport *transport, struct weft_memory memory,
                            struct weft_remote_memory *remote,
                            struct weft_registration **registration);
    void (*deregister_memory)(struct weft_transport *transport,
                              struct weft_registration *registration);
    bool (*direct)(struct weft_transport *transport, struct weft_direct *direct);

    /* Peers outside the job; both are null in a transport that cannot reach any. Each side picks a
     * run of unused numbers for the ranks of the other's job, passes on the `address` made for the
     * first of them, and calls `connect` with the address that it got from a rank of that job.
     * Either may send once both have connected. */
    void (*address)(struct weft_transport *transport, int first_peer, struct weft_address *address);
    weft_status (*connect)(struct weft_transport *transport, int peer,
                           const struct weft_address *address);

    void (*close)(struct weft_transport *transport);
};

/* What only a transport that maps memory offers. */
struct weft_node_ops {
    /* `wake`, for another rank. The caller has made the full fence. */
    void (*wake_peer)(struct weft_transport *transport, int peer, enum weft_sleeper who);

    /* A progress thread that is not needed parks: it sleeps without being armed, so frames do not
     * wake it. `unpark` ends a peer's present or next `park` or `sleep`. `park` (any thread)
     * returns whether there was an `unpark` since it last returned. */
    void (*unpark)(struct weft_transport *transport, int peer);
    bool (*park)(struct weft_transport *transport, uint64_t timeout_ns);

    enum weft_activity (*activity_of)(struct weft_transport *transport, int peer);

    /* Segments, from any thread. Peers can attach, with no call by the owner, until it seals or
     * releases the segment; sealing frees the descriptor. `attach` alone may wait for the owner's
     * process to run. `place` puts pages on this rank's NUMA node, and `discard` gives them back to
     * the system, after which they read as zero. */
    weft_status (*create)(struct weft_transport *transport, size_t size,
                          struct weft_segment **segment);
    weft_status (*attach)(struct weft_transport *transport, int owner, uint64_t name,
                          struct weft_segment **segment);
    void (*seal)(struct weft_transport *transport, struct weft_segment *segment);
    void (*release)(struct weft_transport *transport, struct weft_segment *segment);
    void (*place)(struct weft_transport *transport, void *memory, size_t bytes);
    void (*discard)(struct weft_transport *transport, void *memory, size_t bytes);
};

/* For `lose`, when a transport has failed as a whole or cannot tell which peer it was. */
enum { WEFT_EVERY_PEER = -1 };

struct weft_transport {
    const struct weft_transport_ops *ops;
    const struct weft_node_ops *node_ops; /* null unless it maps memory */
    const char *name;
    struct weft_capabilities can;
    _Atomic uint32_t *activity; /* with node_ops: where this rank publishes its weft_activity */

    /* Set by dispatch, and called only from `poll`, with `owner` as their first argument. */
    void *owner;
    /* The frame lasts until it returns. A transport checks `source`, and counts its own frames and
     * bytes. */
    void (*deliver)(void *owner, int source, const void *frame, size_t size);
    /* Says that a peer can no longer be reached, with a whole message that names it and the cause.
     * Nothing more is delivered from it, and dispatch sends it nothing more. A transport never ends
     * the job over a peer. */
    void (*lose)(void *owner, int peer, const char *message);
};

#endif
