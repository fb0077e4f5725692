/* The open transport, shared by the files that move its data. */
#ifndef WEFT_FABRIC_STATE_H
#define WEFT_FABRIC_STATE_H

#include "base/error.h"
#include "fabric/frame.h"
#include "fabric/order.h"
#include "fabric/probe.h"
#include "fabric/rail.h"

#include <stdatomic.h>

enum { WEFT_INJECT_BYTES = 256 };

/* What every rank knows about every other. */
struct weft_fabric_card {
    union {
        union weft_socket_address socket;
        uint8_t bytes[64];
    } address;
    char host[32];
};

enum weft_post_kind { WEFT_POST_RECEIVE, WEFT_POST_SEND, WEFT_POST_PIECE };

/* An operation in the provider's hands. Its completion points here. */
struct weft_post {
    struct fi_context2 context;
    struct weft_link link;
    enum weft_post_kind kind;
    struct weft_fabric_peer *peer; /* null for a receive */
    void *buffer;
};

/* Equal buffers, each with its post, in one registered mapping. */
struct weft_buffers {
    struct weft_post *posts;
    void *memory;
    size_t count;
    size_t stride;
    void *descriptor;
    void *spare; /* a cache line after the buffers, for data that nobody reads */
    struct weft_list idle;
};

/* How long a peer has kept us from getting on, and what has been tried. */
struct weft_stall {
    struct weft_link link;
    uint64_t last_try;
    uint64_t waited;
    int error; /* why the last try failed, if the provider said */
    struct weft_probe probe;
};

/* Made when the peer is first used. */
struct weft_fabric_peer {
    int rank;
    bool connected; /* something has gone to it or come from it */
    struct weft_order order;

    uint32_t next_number;
    unsigned sends;            /* with the provider */
    struct weft_post *filling; /* of the reserved or unsent frame; null if that is in `small` */
    size_t unsent;             /* the size of a committed frame that the provider has refused */

    unsigned pieces; /* with the provider */
    bool piece_refused;
    struct weft_list transfers; /* that have pieces still to post */

    struct weft_stall stall;
    uint64_t small[WEFT_INJECT_BYTES / 8]; /* a frame that the provider copies at once */
};

struct weft_fabric {
    struct weft_transport transport;
    struct weft_rail rail;
    int rank;
    int size;
    uint64_t job_key;
    size_t inject_bytes;
    struct weft_fabric_peer **peers;
    struct weft_fabric_card *cards;

    struct weft_buffers receives; /* idle ones wait to be posted again */
    struct weft_buffers sends;
    size_t unfinished; /* sends and transfers */
    struct weft_list transfers;
    struct weft_list stalled; /* peers */
    bool warned_of_registration;
    bool warned_of_silence;

    int listener; /* the TCP provider's own socket, or -1 */
    bool unpaces; /* new connections start on BBR, and are taken off it */
    unsigned polls;
    uint64_t unable_to_accept_since; /* or 0 */

    uint64_t fail_at; /* if not 0, when the job ends with `failure` */
    char failure[WEFT_DETAIL_SIZE];

    atomic_bool armed;
    int wake_fd;
};

static inline struct weft_fabric *weft_fabric_of(struct weft_transport *transport) {
    return WEFT_CONTAINER(transport, struct weft_fabric, transport);
}

/* buffers.c */
weft_status weft_buffers_open(struct weft_fabric *fabric, struct weft_buffers *buffers,
                              enum weft_post_kind kind);
/* After the endpoint has been closed. */
void weft_buffers_close(struct weft_buffers *buffers);

/* peer.c */
struct weft_fabric_peer *weft_fabric_add_peer(struct weft_fabric *fabric, int rank);
void weft_fabric_connected(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
void weft_fabric_free_peers(struct weft_fabric *fabric);
/* Has `poll` come back to a peer that has an unsent frame or piece, or owes us a frame. */
void weft_fabric_stall(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
/* The same after a post that failed with this negative error. */
void weft_fabric_refused(struct weft_fabric *fabric, struct weft_fabric_peer *peer, int error);
unsigned weft_fabric_retry_stalled(struct weft_fabric *fabric);
/* Ends the job if this rank has long been out of descriptors for a peer's connection. */
void weft_fabric_check_listener(struct weft_fabric *fabric);
/* Ends the job from a later `poll`: if the peer has died, the launcher should say so first.
 * `peer` is null if the provider does not say which it was. */
void weft_fabric_lose_peer(struct weft_fabric *fabric, const struct weft_fabric_peer *peer,
                           const char *reason);

static inline struct weft_fabric_peer *weft_fabric_peer(struct weft_fabric *fabric, int rank) {
    return fabric->peers[rank] ? fabric->peers[rank] : weft_fabric_add_peer(fabric, rank);
}

static inline void weft_fabric_in_touch(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    if (!peer->connected) weft_fabric_connected(fabric, peer);
}

/* send.c */
void *weft_fabric_reserve(struct weft_transport *transport, int rank, size_t size);
void weft_fabric_commit(struct weft_transport *transport, int rank, size_t size, bool urgent);
/* Returns whether the provider took the peer's unsent frame. */
bool weft_fabric_send_unsent(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
void weft_fabric_sent(struct weft_fabric *fabric, struct weft_post *post);

/* receive.c */
/* Returns 0, or libfabric's error for a buffer that stays idle. */
int weft_fabric_post_receives(struct weft_fabric *fabric);
void weft_fabric_received(struct weft_fabric *fabric, struct weft_post *post, size_t size);

/* direct.c */
bool weft_fabric_register(struct weft_transport *transport, struct weft_memory memory,
                          struct weft_remote_memory *remote,
                          struct weft_registration **registration);
void weft_fabric_deregister(struct weft_transport *transport,
                            struct weft_registration *registration);
bool weft_fabric_direct(struct weft_transport *transport, struct weft_direct *direct);
/* Posts what the limits allow, and returns whether there was any. */
bool weft_fabric_post_pieces(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
void weft_fabric_piece_done(struct weft_fabric *fabric, struct weft_post *post);
void weft_fabric_free_transfers(struct weft_fabric *fabric);

/* progress.c */
unsigned weft_fabric_poll(struct weft_transport *transport);
bool weft_fabric_busy(struct weft_transport *transport);
bool weft_fabric_arm(struct weft_transport *transport, enum weft_sleeper who, uint32_t *ticket);
void weft_fabric_sleep(struct weft_transport *transport, enum weft_sleeper who, uint32_t ticket,
                       uint64_t timeout_ns);
void weft_fabric_wake(struct weft_transport *transport, enum weft_sleeper who);

/* meet.c: collective; opens the endpoint and fills `cards`. */
weft_status weft_fabric_negotiate(struct weft_fabric *fabric,
                                  const struct weft_fabric_config *config);

/* report.c */
const char *weft_fabric_address_text(const struct weft_fabric *fabric, int rank,
                                     char text[WEFT_ADDRESS_TEXT]);

#endif
