/* The open transport, shared by the files that move its data. */
#ifndef WEFT_FABRIC_STATE_H
#define WEFT_FABRIC_STATE_H

#include "base/error.h"
#include "fabric/backlog.h"
#include "fabric/frame.h"
#include "fabric/network.h"
#include "fabric/order.h"
#include "fabric/probe.h"

#include <stdatomic.h>

enum { WEFT_INJECT_BYTES = 256, WEFT_PEER_TEXT = 160 };

/* A frame with a loan is sent as what precedes the loan, the loan, and what follows it. */
enum { WEFT_LENT_FRAME_PARTS = 3 };

enum weft_post_kind { WEFT_POST_RECEIVE, WEFT_POST_SEND, WEFT_POST_PIECE };

/* An operation in the provider's hands. Its completion points here, so a post is freed only after
 * the rail has been closed. */
struct weft_post {
    struct fi_context2 context;
    struct weft_link link;
    enum weft_post_kind kind;
    uint32_t period;               /* of a send: the pool's, when the buffer was taken */
    bool is_extra;                 /* of a send: its peer already had a buffer */
    struct weft_fabric_peer *peer; /* null for a receive */
    void *buffer;                  /* for a piece, its transfer, or null once it has finished */
    void *descriptor;
    struct weft_loan *loan; /* of a send, until it is returned */
};

/* A pool of buffers of the largest frame's size, each with its post. */
struct weft_buffers {
    enum weft_post_kind kind;
    struct weft_list blocks;
    struct weft_list idle;
    size_t count;
    size_t idle_count;
    size_t extras; /* that are out with `is_extra` */

    /* While the send pool is empty, it is measured in periods how many buffers come back. */
    uint32_t period;
    uint64_t period_start; /* or 0 */
    unsigned polls_at_start;
    size_t returned; /* of those that were out when the period began */
};

enum weft_peer_state {
    WEFT_PEER_INVITED, /* outside the job, between `address` and `connect` */
    WEFT_PEER_USABLE,
    WEFT_PEER_FAILED, /* `lose` is yet to be called; nothing more is posted */
    WEFT_PEER_LOST
};

/* A peer's post that the provider has refused, and that `poll` tries again. */
struct weft_retry {
    struct weft_link link;
    uint64_t since;
    uint64_t last_try;
};

/* What the timer keeps about a peer that has something outstanding. */
struct weft_watch {
    struct weft_link link;
    unsigned refused_ticks; /* in a row, in which the provider took nothing for the peer */
    unsigned gap_ticks;     /* in a row, in which early frames waited for a missing one */
    unsigned loan_ticks;    /* since the peer failed, in which it held loans */
    int error;              /* why the provider last refused a post, if it said */
    bool request_refused;
    bool request_follows_failure;
    uint16_t requests_sent;
    uint16_t request_seen; /* the number of the peer's latest ACK request */
    struct weft_probe probe;
};

/* A failure that `poll` will report. */
struct weft_failure {
    struct weft_link link;
    uint64_t due;
    char *message; /* null if there is none */
};

/* Made when the peer is first used. */
struct weft_fabric_peer {
    int number;
    enum weft_peer_state state;
    bool connected; /* something has gone to it or come from it */
    bool closed;    /* it has said that it is closing its transport */
    fi_addr_t address;
    uint64_t send_key;
    uint64_t receive_key;
    uint32_t our_number; /* its number for this rank */
    struct weft_frame_order order;

    struct weft_backlog frames;
    unsigned sends;             /* with the provider */
    struct weft_post *filling;  /* of the reserved or unsent frame; null if that is in `small` */
    size_t unsent;              /* the size of a committed frame that the provider has refused */
    size_t recent_bytes;        /* posted since all frames were last acknowledged */
    struct weft_list borrowers; /* posts with a loan */

    struct weft_backlog pieces;
    struct weft_post *piece_posts;  /* a ring, made for the first transfer */
    struct weft_list transfers;     /* unfinished, oldest first */
    struct weft_link *next_to_post; /* the first of them that is not wholly posted */
    bool piece_refused;
    bool has_unconfirmed_puts;
    bool posts_are_void; /* it has failed, and the provider will not go on with those it holds */

    struct weft_retry retry;
    struct weft_watch watch;
    struct weft_failure failure;
    struct weft_fabric_contact contact;
    int rank;                              /* in its own job */
    uint64_t small[WEFT_INJECT_BYTES / 8]; /* a frame that the provider copies at once */
};

struct weft_fabric {
    struct weft_transport transport;
    struct weft_network network;
    size_t inject_bytes;
    struct weft_fabric_peer **peers;
    size_t peer_slots;
    size_t connections;

    struct weft_buffers receives; /* idle ones wait to be posted again */
    struct weft_buffers sends;
    struct weft_post scratch; /* registered memory for data that nobody reads */
    size_t unfinished;        /* transfers, loans, and sends to peers that are not lost */
    size_t pieces;            /* with the provider */
    size_t exposed;           /* ranges that peers may read and write */
    struct weft_list retries;
    bool warned_of_registration;
    bool warned_of_silence;

    struct weft_list watched;
    uint64_t tick_ns;
    uint64_t next_tick; /* by the coarse clock, or 0 while the timer is off */

    struct weft_list failures;         /* of peers */
    struct weft_failure whole_failure; /* for WEFT_EVERY_PEER */
    bool failure_lacks_peer;           /* whole_failure gives way to one that names a peer */
    bool is_lost;                      /* whole_failure has been reported */

    int listener; /* the TCP provider's own socket, or -1 */
    bool unpaces; /* new connections start on BBR, and are taken off it */
    bool has_new_sockets;
    unsigned polls;
    uint64_t unable_to_accept_since; /* or 0 */

    atomic_bool armed;
    int wake_fd;
};

static inline struct weft_fabric *weft_fabric_of(struct weft_transport *transport) {
    return WEFT_CONTAINER(transport, struct weft_fabric, transport);
}

static inline bool weft_fabric_is_tcp(const struct weft_fabric *fabric) {
    return fabric->network.rails[0].provider->medium == WEFT_MEDIUM_TCP;
}

/* buffers.c */
/* Of each buffer. A peer outside the job may send larger frames than this job does. */
size_t weft_buffers_capacity(const struct weft_fabric *fabric);
weft_status weft_buffers_open(struct weft_fabric *fabric);
/* After the rail has been closed. */
void weft_buffers_close(struct weft_fabric *fabric);
/* Null if the peer must wait for one. */
struct weft_post *weft_buffers_take_send(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
void weft_buffers_give_back(struct weft_buffers *buffers, struct weft_post *post);
/* Adds receive buffers if the connected peers could otherwise hold them all. */
void weft_buffers_fit_connections(struct weft_fabric *fabric);

/* peer.c */
struct weft_fabric_peer *weft_fabric_add_peer(struct weft_fabric *fabric, int number);
void weft_fabric_connected(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
void weft_fabric_free_peers(struct weft_fabric *fabric);
void weft_fabric_address(struct weft_transport *transport, int number,
                         struct weft_address *address);
weft_status weft_fabric_connect(struct weft_transport *transport, int number,
                                const struct weft_address *address);

static inline struct weft_fabric_peer *weft_fabric_peer(struct weft_fabric *fabric, int number) {
    return fabric->peers[number] ? fabric->peers[number] : weft_fabric_add_peer(fabric, number);
}

static inline void weft_fabric_note_connection(struct weft_fabric *fabric,
                                               struct weft_fabric_peer *peer) {
    if (!peer->connected) weft_fabric_connected(fabric, peer);
}

/* retry.c */
/* Has `poll` try again a frame or a piece that the provider refused with this negative error. */
void weft_fabric_refused(struct weft_fabric *fabric, struct weft_fabric_peer *peer, int error);
unsigned weft_fabric_retry(struct weft_fabric *fabric);

/* watch.c */
void weft_fabric_start_timer(struct weft_fabric *fabric);
/* Milliseconds until the timer next needs a poll, or 0 if it is off. */
uint32_t weft_fabric_timer_ms(const struct weft_fabric *fabric);
/* Returns 1 if it has completed transfers, otherwise 0. */
unsigned weft_fabric_run_timer(struct weft_fabric *fabric);
void weft_fabric_request_ack(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
void weft_fabric_handle_control(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                const struct weft_fabric_header *header);

/* Has the timer look after the peer until nothing is outstanding. */
static inline void weft_fabric_watch(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    if (weft_list_holds(&fabric->watched, &peer->watch.link)) return;
    weft_list_append(&fabric->watched, &peer->watch.link);
    weft_fabric_start_timer(fabric);
}

/* failure.c: each of these only records a failure, which weft_fabric_report_failures reports. */
void weft_fabric_fail_connection(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                 const char *reason);
void weft_fabric_fail_unreachable(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                  int error);
/* For an error that the provider ties to no operation. */
void weft_fabric_fail_unknown_peer(struct weft_fabric *fabric, const char *reason);
void weft_fabric_fail_whole(struct weft_fabric *fabric, const char *action, int error);
/* Fails if this rank has long been out of descriptors for a peer's connection. */
void weft_fabric_check_listener(struct weft_fabric *fabric);
unsigned weft_fabric_report_failures(struct weft_fabric *fabric);
/* Ends the transfers and loans of a lost peer whose memory the provider can no longer touch. */
void weft_fabric_release_memory(struct weft_fabric *fabric, struct weft_fabric_peer *peer);

/* send.c */
void *weft_fabric_reserve(struct weft_transport *transport, int number, size_t size);
void weft_fabric_commit(struct weft_transport *transport, int number, size_t size, bool urgent);
bool weft_fabric_lend(struct weft_transport *transport, int number, struct weft_loan *loan);
bool weft_fabric_has_unsent(struct weft_transport *transport, int number);
/* Returns whether the provider took the peer's unsent frame. */
bool weft_fabric_send_unsent(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
void weft_fabric_sent(struct weft_fabric *fabric, struct weft_post *post);
/* Tries once, and returns 0 or libfabric's negative error. */
int weft_fabric_send_control(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                             enum weft_packet_kind kind);
/* Forgets the frames to a peer that has just been lost. */
void weft_fabric_drop_frames(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
/* After `lose`: retires the frame that was never posted, and returns the loans that the provider
 * can no longer read. */
void weft_fabric_release_frames(struct weft_fabric *fabric, struct weft_fabric_peer *peer);

/* receive.c */
/* Whether an idle buffer should be posted. */
bool weft_fabric_lacks_receives(const struct weft_fabric *fabric);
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
/* Also for a piece that has failed, after its peer has been marked so. */
void weft_fabric_piece_done(struct weft_fabric *fabric, struct weft_post *post);
/* Completes a lost peer's transfers, once the provider can no longer touch their memory. */
void weft_fabric_fail_transfers(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
void weft_fabric_free_transfers(struct weft_fabric_peer *peer);

/* progress.c */
unsigned weft_fabric_poll(struct weft_transport *transport);
bool weft_fabric_busy(struct weft_transport *transport);
bool weft_fabric_arm(struct weft_transport *transport, enum weft_sleeper who, uint32_t *ticket);
void weft_fabric_sleep(struct weft_transport *transport, enum weft_sleeper who, uint32_t ticket,
                       uint64_t timeout_ns);
void weft_fabric_wake(struct weft_transport *transport, enum weft_sleeper who);

/* report.c: returns `text`, such as "rank 1 on h2 at 10.1.0.7:4000". */
const char *weft_fabric_peer_text(const struct weft_fabric *fabric,
                                  const struct weft_fabric_peer *peer, char text[WEFT_PEER_TEXT]);

#endif
