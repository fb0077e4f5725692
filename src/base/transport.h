/* What dispatch asks of a transport. Peers are ranks of the job. */
#ifndef WEFT_BASE_TRANSPORT_H
#define WEFT_BASE_TRANSPORT_H

#include "weft/common.h"

/* Calls are made one at a time, except those marked "any thread". */

struct weft_transport;

/* Those who sleep on a transport. */
enum weft_sleeper {
    WEFT_SLEEPER_PROGRAM, /* the program's waiting threads: any frame wakes all of them */
    WEFT_SLEEPER_HELPER   /* one helper thread: an urgent frame wakes it */
};

/* What a rank's program is doing. Only a hint for choosing the faster of two right ways. */
enum weft_presence { WEFT_AWAY, WEFT_POLLING, WEFT_ASLEEP };

/* Memory that the ranks of a node can map. */
struct weft_segment {
    void *base; /* page-aligned, zeroed at first */
    size_t size;
    uint64_t name; /* by which peers attach */
};

/* How peers reach registered memory. Byte n of it is at address + n. */
struct weft_remote_memory {
    uint64_t address;
    uint64_t key;
};

struct weft_registration;

/* A transfer between this rank's memory, which need not be registered, and a peer's. */
struct weft_direct {
    int peer;
    bool is_put;
    void *local;
    struct weft_remote_memory remote; /* of the first byte */
    size_t bytes;
    /* Called once, from `direct` itself or from `poll`. A put is then visible at the target. */
    void (*done)(struct weft_direct *direct);
};

struct weft_transport_ops {
    /* Frames between two ranks arrive once and in order, aligned to 8 bytes. `reserve` gives
     * `size` bytes to fill, or null for "no room"; the next call must then be `commit`. */
    void *(*reserve)(struct weft_transport *transport, int peer, size_t size);
    void (*commit)(struct weft_transport *transport, int peer, size_t size, bool urgent);

    /* Passes a bounded number of frames to `deliver`, and returns how many events it saw. It is
     * never re-entered, but `deliver` and `done` may send and start transfers. */
    unsigned (*poll)(struct weft_transport *transport);

    /* Whether something committed or started still needs this rank to poll. */
    bool (*busy)(struct weft_transport *transport);

    /* Sleeping. `arm` is a full fence; it returns false if a frame is already on its way in.
     * `sleep` (any thread) returns at once if a frame or a wake-up has come since that `arm`, and
     * may return early. `wake` (any thread) starts with a full fence, and is cheap if nobody is
     * armed. Between nodes only the helper sleeps, and every frame is urgent. */
    bool (*arm)(struct weft_transport *transport, enum weft_sleeper who, uint32_t *ticket);
    void (*sleep)(struct weft_transport *transport, enum weft_sleeper who, uint32_t ticket,
                  uint64_t timeout_ns);
    void (*wake)(struct weft_transport *transport, enum weft_sleeper who);

    /* Direct transfers. `expose` returns false if peers cannot reach this memory directly.
     * `direct` returns false, having changed nothing, if the caller must use frames instead. */
    bool (*expose)(struct weft_transport *transport, void *memory, size_t bytes,
                   struct weft_remote_memory *remote, struct weft_registration **registration);
    void (*conceal)(struct weft_transport *transport, struct weft_registration *registration);
    bool (*direct)(struct weft_transport *transport, struct weft_direct *direct);

    void (*close)(struct weft_transport *transport);
};

/* What only the transport inside a node offers. */
struct weft_node_ops {
    /* `wake`, for another rank. The caller has made the full fence. */
    void (*wake_peer)(struct weft_transport *transport, int peer, enum weft_sleeper who);

    /* Ends the helper's `sleep` even if it is not armed. `doze` (any thread) is such a sleep. */
    void (*knock)(struct weft_transport *transport, int peer);
    /* Returns true if there was a knock since the last `doze` returned. */
    bool (*doze)(struct weft_transport *transport, uint64_t timeout_ns);

    enum weft_presence (*presence_of)(struct weft_transport *transport, int peer);

    /* Segments, from any thread. Peers can attach, with no call by the owner, until it seals or
     * releases the segment; sealing frees the descriptor. `place` puts pages on this rank's NUMA
     * node, and `discard` gives them back to the system, after which they read as zero. */
    weft_status (*create)(struct weft_transport *transport, size_t size,
                          struct weft_segment **segment);
    weft_status (*attach)(struct weft_transport *transport, int owner, uint64_t name,
                          struct weft_segment **segment);
    void (*seal)(struct weft_transport *transport, struct weft_segment *segment);
    void (*release)(struct weft_transport *transport, struct weft_segment *segment);
    void (*place)(struct weft_transport *transport, void *memory, size_t bytes);
    void (*discard)(struct weft_transport *transport, void *memory, size_t bytes);
};

struct weft_transport {
    const struct weft_transport_ops *ops;
    const struct weft_node_ops *node_ops; /* null between nodes */
    const char *name;
    size_t max_frame;           /* a multiple of 8, from 8 KiB to 64 KiB, the same on all ranks */
    _Atomic uint32_t *presence; /* inside a node: where this rank publishes its weft_presence */

    /* Set by dispatch. The frame lasts until it returns. A transport checks `source`, counts
     * its own frames and bytes, and ends the job with weft_fatal if a peer cannot be reached. */
    void (*deliver)(int source, const void *frame, size_t size);
};

#endif
