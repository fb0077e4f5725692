/* The open transport, shared by the files that move its data. */
#ifndef WEFT_FABRIC_STATE_H
#define WEFT_FABRIC_STATE_H

#include "base/error.h"
#include "fabric/buffers.h"
#include "fabric/frame.h"
#include "fabric/order.h"
#include "fabric/path.h"
#include "fabric/probe.h"

#include <stdatomic.h>

enum { WEFT_INJECT_BYTES = 256, WEFT_PEER_TEXT = 160 };

/* A frame with a loan is sent as what precedes the loan, the loan, and what follows it. */
enum { WEFT_LENT_FRAME_PARTS = 3 };

/* A pool grows by this many buffers when fewer are left in circulation. */
enum { WEFT_SPARE_BUFFERS = 8 };

/* A frame from its reservation until it is acknowledged, header included. */
struct weft_sent_frame {
    struct weft_sent_frame *next;
    void *bytes;                     /* in `small`, in `buffer`, or else on the heap */
    struct weft_pool_buffer *buffer; /* or null */
    size_t size;
    uint64_t small[WEFT_INJECT_BYTES / 8]; /* for a frame that the provider copies at once */
};

/* The unacknowledged frames to one peer. The counts wrap around. */
struct weft_outgoing {
    struct weft_sent_frame *first;
    struct weft_sent_frame *last;
    struct weft_sent_frame *next_to_post; /* or null */
    struct weft_sent_frame *reserved;
    uint32_t acknowledged;
    uint32_t posted; /* falls back when frames are to be sent again */
    uint32_t committed;
    uint32_t acknowledged_at_tick;
    bool wants_ack; /* they take too much memory */
    unsigned rail;
    unsigned sends;      /* with the provider, on all rails */
    unsigned loans;      /* not yet returned */
    size_t recent_bytes; /* posted since all frames were last acknowledged */
};

/* The send pool, and those of its buffers that hold frames for which nobody waits any more. */
struct weft_sends {
    struct weft_pool pool;
    size_t first_count;
    size_t extras; /* that are out with `is_extra` */

    struct weft_list lent; /* their loans are yet to be copied; the oldest first */
    struct weft_list kept; /* they can be had by moving their frames to the heap; likewise */
    size_t kept_count;
    size_t heap_bytes;
    struct weft_sent_frame *spare_frames;
    size_t spare_count;

    /* While the pool is empty, it is measured in periods how many buffers come back. */
    uint32_t period;
    uint64_t period_start; /* or 0 */
    unsigned polls_at_start;
    size_t returned; /* of those that were out when the period began */
};

/* A put, get or flush that has been started. */
struct weft_fabric_transfer {
    struct weft_link link;
    struct weft_direct *direct;
    /* Where the provider needs local memory registered, a transfer has one of these two. */
    struct weft_registration *local;
    struct weft_pool_buffer *bounce;
    size_t posted;      /* bytes */
    unsigned pieces;    /* in the ring */
    uint8_t confirms;   /* of a flush: the rails that carried puts before it, one bit each */
    uint8_t to_confirm; /* those of them whose read is yet to be posted */
};

/* The unfinished transfers to one peer, and the ring of their pieces. */
struct weft_transfers {
    struct weft_list list;          /* oldest first */
    struct weft_link *next_to_post; /* the first of them that is not wholly posted */
    struct weft_piece *ring;        /* made for the first transfer */
    uint32_t posted;                /* these two counts of pieces wrap around */
    uint32_t finished;
    size_t bytes[WEFT_MAX_RAILS]; /* of the pieces that each rail has */
    uint8_t unconfirmed_rails;    /* one bit for each that has had puts since the last flush */
    uint8_t failed_rails;         /* one bit for each on which a piece has failed */
    unsigned redos;               /* since a piece last finished */
    unsigned ticks_since_redo;
    unsigned fruitless_ticks; /* that have closely followed one of those redos */
};

enum weft_peer_state {
    WEFT_PEER_INVITED, /* outside the job, between `address` and `connect` */
    WEFT_PEER_USABLE,
    WEFT_PEER_FAILED, /* `lose` is yet to be called; nothing more is posted */
    WEFT_PEER_LOST
};

/* A peer's posts that the provider has refused, and that `poll` tries again. */
struct weft_retry {
    struct weft_link link;
    bool is_needed;
    uint64_t since;
    uint64_t last_try;
};

/* What the timer keeps about a peer that has something outstanding. */
struct weft_watch {
    struct weft_link link;
    unsigned refused_ticks;  /* in a row, with a post refused and no movement */
    int error;               /* why the provider last refused a post, if it said */
    char *reason;            /* why a post last failed, or null */
    uint8_t needs_messenger; /* one bit for each rail */
    bool port_was_closed;
    unsigned running_ticks; /* since a probe found that the peer's process runs */
    struct weft_probe probes[WEFT_MAX_RAILS];
};

/* A failure that `poll` will report. */
struct weft_failure {
    struct weft_link link;
    uint64_t due;
    char *message; /* null if there is none */
};

enum weft_linger { WEFT_LINGER_NO, WEFT_LINGER_NEXT_FRAME, WEFT_LINGER_UNTIL_ACK };

/* Made when the peer is first used. */
struct weft_fabric_peer {
    int number;
    enum weft_peer_state state;
    bool connected; /* something has gone to it or come from it */
    bool closed;    /* it has said that it is closing its transport */
    enum weft_linger linger;
    uint64_t send_key;
    uint64_t receive_key;
    uint32_t our_number; /* its number for this rank */
    struct weft_frame_order order;
    uint32_t reported_gap; /* one more than the number of the frame last reported missing */
    struct weft_outgoing frames;

    unsigned rails;
    fi_addr_t addresses[WEFT_MAX_RAILS];
    struct weft_path paths[WEFT_MAX_RAILS];
    struct weft_transfers transfers;

    struct weft_retry retry;
    struct weft_watch watch;
    struct weft_failure failure;
    struct weft_fabric_contact contact;
    int rank; /* in its own job */
};

/* What the transport keeps for each rail. */
struct weft_rail_state {
    struct weft_pool receives; /* idle ones wait to be posted again */
    size_t connections;
    size_t pieces;                   /* with the provider */
    int listener;                    /* the TCP provider's own socket, or -1 */
    uint64_t unable_to_accept_since; /* or 0 */
    bool wants_restart;
    struct weft_rail messenger; /* see restart.c; only its endpoint and queue are its own */
    unsigned messenger_ticks;   /* until it is closed */
    unsigned messenger_age;     /* ticks since one was first needed */
    bool warned_of_reset;
    bool warned_of_failover;
};

struct weft_fabric {
    struct weft_transport transport;
    struct weft_network network;
    const struct weft_provider *provider;
    struct weft_rail_state rails[WEFT_MAX_RAILS];
    size_t inject_bytes;
    struct weft_fabric_peer **peers;
    size_t peer_slots;

    struct weft_sends sends;
    struct weft_pool bounces;         /* for small transfers, which are not worth a registration */
    struct weft_pool_buffer *scratch; /* for data that nobody reads */
    struct weft_list spare_transfers;
    struct weft_list registrations;
    size_t unfinished; /* transfers, loans, lingering peers, and sends to peers that are not lost */
    size_t exposed;    /* ranges that peers may read and write */
    struct weft_list retries;
    bool warned_of_registration;
    bool has_lost_peers;
    bool warned_of_silence;

    struct weft_list watched;
    uint64_t tick_ns;
    uint64_t next_tick; /* by the coarse clock, or 0 while the timer is off */

    struct weft_list failures;         /* of peers */
    struct weft_failure whole_failure; /* for WEFT_EVERY_PEER */
    bool failure_lacks_peer;           /* whole_failure gives way to one that names a peer */
    bool is_lost;                      /* whole_failure has been reported */

    bool unpaces; /* new connections start on BBR, and are taken off it */
    bool has_new_sockets;
    unsigned polls;

    atomic_bool armed;
    int wake_fd;
    int wait_fds[WEFT_MAX_RAILS]; /* as of `arm`, since a restart changes them */
};

static inline struct weft_fabric *weft_fabric_of(struct weft_transport *transport) {
    return WEFT_CONTAINER(transport, struct weft_fabric, transport);
}

static inline bool weft_fabric_is_tcp(const struct weft_fabric *fabric) {
    return fabric->provider->medium == WEFT_MEDIUM_TCP;
}

static inline bool weft_fabric_is_in_job(const struct weft_fabric *fabric,
                                         const struct weft_fabric_peer *peer) {
    return peer->number < fabric->network.size;
}

/* A rank of the job closes only after the last barrier, when no frame matters any more. */
static inline bool weft_fabric_has_finished(const struct weft_fabric *fabric,
                                            const struct weft_fabric_peer *peer) {
    return peer->closed && weft_fabric_is_in_job(fabric, peer);
}

/* fabric.c: finds a TCP rail's listener, and sets it up. */
void weft_fabric_adopt_listener(struct weft_fabric *fabric, unsigned rail);

/* peer.c */
struct weft_fabric_peer *weft_fabric_add_peer(struct weft_fabric *fabric, int number);
void weft_fabric_connected(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                           unsigned rail);
/* Sets up the socket of a connection that has just been made, or made again. */
void weft_fabric_adopt_socket(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                              unsigned rail);
void weft_fabric_free_peers(struct weft_fabric *fabric);
void weft_fabric_address(struct weft_transport *transport, int number,
                         struct weft_address *address);
weft_status weft_fabric_connect(struct weft_transport *transport, int number,
                                const struct weft_address *address);

static inline struct weft_fabric_peer *weft_fabric_peer(struct weft_fabric *fabric, int number) {
    return fabric->peers[number] ? fabric->peers[number] : weft_fabric_add_peer(fabric, number);
}

static inline void weft_fabric_note_connection(struct weft_fabric *fabric,
                                               struct weft_fabric_peer *peer, unsigned rail) {
    if (!peer->paths[rail].is_connected) weft_fabric_connected(fabric, peer, rail);
}

/* send.c */
void *weft_fabric_reserve(struct weft_transport *transport, int number, size_t size);
void weft_fabric_commit(struct weft_transport *transport, int number, size_t size, bool urgent);
bool weft_fabric_lend(struct weft_transport *transport, int number, struct weft_loan *loan);
bool weft_fabric_has_unsent(struct weft_transport *transport, int number);
void weft_fabric_linger(struct weft_transport *transport, int number);
/* Posts the frames that wait, as far as it can, and returns whether there was any. */
bool weft_fabric_post_frames(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
/* Returns 0 or libfabric's negative error. */
int weft_fabric_post_buffer(struct weft_fabric *fabric, struct weft_pool_buffer *buffer,
                            unsigned rail, size_t size);
/* The provider has given a send back, whether or not it failed. */
void weft_fabric_sent(struct weft_fabric *fabric, struct weft_pool_buffer *buffer);

/* send_buffers.c */
/* An empty pool of buffers for the largest frame, and how many it should have at first. */
struct weft_pool weft_frame_pool(const struct weft_fabric *fabric, enum weft_post_kind kind);
size_t weft_frame_pool_size(const struct weft_fabric *fabric);
weft_status weft_sends_open(struct weft_fabric *fabric);
void weft_sends_close(struct weft_fabric *fabric);
/* Null if the peer must wait for one. */
struct weft_pool_buffer *weft_sends_take(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
/* Gives it back, unless it holds an unacknowledged frame, which it then keeps while it can. */
void weft_sends_give_back(struct weft_fabric *fabric, struct weft_pool_buffer *buffer);
/* Takes a buffer off the list in which it waits, if any. */
void weft_sends_unlist(struct weft_sends *sends, struct weft_pool_buffer *buffer);

/* retain.c */
/* Lets go of the frames before this number. Ignores one that is out of date, or never sent. */
void weft_fabric_acknowledge(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                             uint32_t ack);
/* Has all unacknowledged frames posted again. */
void weft_fabric_rewind_frames(struct weft_fabric_peer *peer);
/* For a send buffer that the provider does not have, and that is not about to be posted. */
void weft_fabric_settle_buffer(struct weft_fabric *fabric, struct weft_pool_buffer *buffer);
void weft_fabric_copy_oldest_loan(struct weft_fabric *fabric);
void weft_fabric_stop_lingering(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
void weft_fabric_free_frames(struct weft_fabric_peer *peer);

/* receive.c */
weft_status weft_receives_open(struct weft_fabric *fabric, unsigned rail);
/* Adds receive buffers if the connected peers could otherwise hold them all. */
void weft_receives_fit_connections(struct weft_fabric *fabric, unsigned rail);
/* Whether an idle buffer should be posted. */
bool weft_fabric_lacks_receives(const struct weft_fabric *fabric, unsigned rail);
/* Returns 0, or libfabric's error for a buffer that stays idle. */
int weft_fabric_post_receives(struct weft_fabric *fabric, unsigned rail);
void weft_fabric_received(struct weft_fabric *fabric, struct weft_pool_buffer *buffer, size_t size);
void weft_fabric_return_receive(struct weft_fabric *fabric, struct weft_pool_buffer *buffer);

/* memory.c */
struct weft_registration {
    struct weft_link link;
    struct weft_rail_registration *on[WEFT_MAX_RAILS];
};
/* With all rails. Null, after a warning if that helps, if the memory cannot be registered. */
struct weft_registration *weft_fabric_register_local(struct weft_fabric *fabric,
                                                     struct weft_memory memory, uint64_t access);
void weft_fabric_deregister_local(struct weft_fabric *fabric,
                                  struct weft_registration *registration);
bool weft_fabric_register(struct weft_transport *transport, struct weft_memory memory,
                          struct weft_remote_memory *remote,
                          struct weft_registration **registration);
void weft_fabric_deregister(struct weft_transport *transport,
                            struct weft_registration *registration);
/* After the rails have been closed. */
void weft_fabric_free_registrations(struct weft_fabric *fabric);

/* direct.c */
weft_status weft_transfers_open(struct weft_fabric *fabric);
void weft_transfers_close(struct weft_fabric *fabric);
bool weft_fabric_direct(struct weft_transport *transport, struct weft_direct *direct);
/* Completes those whose turn it is. A lost peer's fail, once the provider has none of their pieces.
 */
void weft_fabric_finish_transfers(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
void weft_fabric_free_transfers(struct weft_fabric_peer *peer);

static inline struct weft_fabric_transfer *weft_fabric_transfer_at(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct weft_fabric_transfer, link);
}

/* pieces.c */
/* Posts what the limits allow, and returns whether there was any. */
bool weft_fabric_post_pieces(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
/* The provider has given a piece back. */
void weft_fabric_piece_done(struct weft_fabric *fabric, struct weft_post *post, bool has_failed);
/* For a rail whose endpoint has been closed: the pieces that it had count as failed. */
void weft_fabric_void_pieces(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                             unsigned rail);
unsigned weft_fabric_pieces_posted(const struct weft_fabric_peer *peer);

/* retry.c */
void weft_fabric_note_refusal(struct weft_fabric_peer *peer, unsigned rail, int error);
/* Has `poll` come back to the peer, since no completion tells when a post would be taken. */
void weft_fabric_retry_later(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
/* Posts whatever waits for the peer, and returns whether there was any. */
bool weft_fabric_push(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
unsigned weft_fabric_retry(struct weft_fabric *fabric);

/* Notes whether the provider has taken a post on this path, and returns that. */
static inline bool weft_fabric_took(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                    unsigned rail, int error) {
    if (error) {
        weft_fabric_note_refusal(peer, rail, error);
        return false;
    }
    peer->paths[rail].was_refused = false;
    weft_fabric_note_connection(fabric, peer, rail);
    return true;
}

/* control.c */
struct weft_control weft_fabric_make_control(const struct weft_fabric_peer *peer,
                                             enum weft_packet_kind kind, uint32_t request);
/* Tries once, and returns 0 or libfabric's negative error. */
int weft_fabric_send_control(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                             unsigned rail, enum weft_packet_kind kind, uint32_t request);
/* Asks for an acknowledgement only to let go of frames; its answer proves no loss. */
void weft_fabric_request_ack(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
/* Posts the requests that the peer's paths have made. */
void weft_fabric_post_requests(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
void weft_fabric_handle_control(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                unsigned rail, const struct weft_control *control);
void weft_fabric_handle_close(struct weft_fabric *fabric, struct weft_fabric_peer *peer);

/* recover.c */
/* A post has failed with this error number, which `reason` describes. */
void weft_fabric_post_failed(struct weft_fabric *fabric, const struct weft_post *post, int error,
                             const char *reason);
void weft_fabric_answered(struct weft_fabric *fabric, struct weft_fabric_peer *peer, unsigned rail,
                          uint32_t request);
/* Gives the peer's frames a path that is up, if there is one. */
void weft_fabric_move_frames(struct weft_fabric_peer *peer);
/* The path has gone down. */
void weft_fabric_fail_over(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                           unsigned rail);

/* restart.c */
/* At each tick. Returns whether it needs another. */
bool weft_fabric_tend_rail(struct weft_fabric *fabric, unsigned rail);
void weft_fabric_open_messenger(struct weft_fabric *fabric, unsigned rail);
void weft_fabric_send_by_messenger(struct weft_fabric *fabric, struct weft_fabric_peer *peer);
void weft_fabric_close_messenger(struct weft_fabric *fabric, unsigned rail);
/* For when a peer that stood still is found to run. */
void weft_fabric_renew_messengers_soon(struct weft_fabric *fabric);

/* watch.c */
void weft_fabric_start_timer(struct weft_fabric *fabric);
/* Milliseconds until the timer next needs a poll, or 0 if it is off. */
uint32_t weft_fabric_timer_ms(const struct weft_fabric *fabric);
/* Returns 1 if it has completed something, otherwise 0. */
unsigned weft_fabric_run_timer(struct weft_fabric *fabric);
/* WEFT_CONNECT_TIMEOUT */
unsigned weft_fabric_timeout_ticks(const struct weft_fabric *fabric);

/* Has the timer look after the peer until nothing is outstanding. */
static inline void weft_fabric_watch(struct weft_fabric *fabric, struct weft_fabric_peer *peer) {
    if (weft_list_holds(&fabric->watched, &peer->watch.link)) return;
    weft_list_append(&fabric->watched, &peer->watch.link);
    weft_fabric_start_timer(fabric);
}

/* reach.c: at each tick; gives a peer up for which the provider has long taken nothing. */
void weft_fabric_count_refusals(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                bool refused);
void weft_fabric_end_probes(struct weft_fabric_peer *peer);

/* failure.c: each of these only records a failure, which weft_fabric_report_failures reports. */
void weft_fabric_fail_connection(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                 const char *reason);
void weft_fabric_fail_unreachable(struct weft_fabric *fabric, struct weft_fabric_peer *peer,
                                  int error);
/* For an error that the provider ties to no operation. */
void weft_fabric_fail_unknown_peer(struct weft_fabric *fabric, const char *reason);
void weft_fabric_fail_whole(struct weft_fabric *fabric, const char *action, int error);
/* Fails if this rank has long been out of descriptors for a peer's connection. */
void weft_fabric_check_listener(struct weft_fabric *fabric, unsigned rail);
unsigned weft_fabric_report_failures(struct weft_fabric *fabric);

/* progress.c */
unsigned weft_fabric_poll(struct weft_transport *transport);
bool weft_fabric_busy(struct weft_transport *transport);
bool weft_fabric_arm(struct weft_transport *transport, enum weft_sleeper who, uint32_t *ticket);
void weft_fabric_sleep(struct weft_transport *transport, enum weft_sleeper who, uint32_t ticket,
                       uint64_t timeout_ns);
void weft_fabric_wake(struct weft_transport *transport, enum weft_sleeper who);
/* Takes what is in the rail's queue, and acts on nothing. */
void weft_fabric_discard_completions(struct weft_fabric *fabric, unsigned rail);

/* report.c: returns `text`, such as "rank 1 on h2 at 10.1.0.7:4000". */
const char *weft_fabric_peer_text(const struct weft_fabric *fabric,
                                  const struct weft_fabric_peer *peer, unsigned rail,
                                  char text[WEFT_PEER_TEXT]);

#endif
