/* What the files of the simulated network share. */
#ifndef TESTS_SIMNET_PARTS_H
#define TESTS_SIMNET_PARTS_H

#include "simnet.h"

#include <rdma/fi_rma.h>

enum packet_kind { SEND, WRITE, READ, DONE, DATA, HANG_UP };

/* A post, until the provider is done with it. */
struct operation {
    struct weft_link link;
    enum packet_kind kind;
    void *context; /* null if it was injected */
    struct iovec parts[3];
    size_t part_count;
    struct fi_rma_iov remote;
    uint64_t sent_at;
    char copy[]; /* of what was injected */
};

struct packet {
    struct weft_link link;
    enum packet_kind kind;
    bool wants_reply;
    uint64_t time;
    struct fi_rma_iov remote;
    size_t size;
    char data[];
};

enum socket_state {
    DIALING,
    FORSAKEN, /* it seems to be dialing, but its acceptance has been lost */
    ACCEPTED, /* by the other side; it opens at its owner's next poll */
    OPEN,
    RESET,  /* it closes at its owner's next poll */
    JAMMED, /* it fails every post, but the provider keeps it */
    CLOSED
};

/* One end of a connection. What it has put on the wire may arrive after it has closed. */
struct socket {
    struct weft_link link;
    struct endpoint *owner; /* null once it is closed */
    struct socket *other;
    struct device *device;
    int remote_rank;
    uint16_t remote_port;
    enum socket_state state;
    bool hears_no_reset; /* a firewall swallows what it sends */
    uint64_t dialed_at;
    struct weft_list queued;   /* operations */
    struct weft_list awaiting; /* operations that have left, and await their replies */
    struct weft_list wire;     /* packets on their way to `other` */
    struct weft_list inbox;    /* packets that have arrived */
    struct weft_list unseen;   /* writes that are acknowledged, and not yet in memory */
};

struct endpoint {
    struct fid_ep ep;
    struct fid_cq cq;
    struct weft_list completions;
    struct device *device;
    uint16_t port;
    struct weft_list receives; /* operations */
};

struct completion {
    struct weft_link link;
    struct fi_cq_msg_entry entry;
    bool has_failed;
};

/* One rank's rail. */
struct device {
    struct fid_domain domain;
    struct fid_av av;
    int rank;
    unsigned rail;
    struct endpoint *listener; /* or null */
    uint64_t down_until;
    uint64_t stopped_until;
    bool is_closed;
};

enum { LISTENING_PORT = 1 };

struct simnet {
    struct simnet_config config;
    struct device *devices; /* by rank, then by rail */
    struct weft_list sockets;
    struct weft_list dead_sockets; /* closed, and with nothing on the wire */
    uint16_t last_port;
    int last_descriptor;
    bool only_breaks;
};

extern struct simnet simnet;

static inline struct device *device_of(int rank, unsigned rail) {
    return &simnet.devices[(unsigned)rank * simnet.config.rails + rail];
}

static inline uint64_t ticks(uint64_t count) { return count * simnet.config.tick_ns; }

static inline struct socket *socket_at(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct socket, link);
}

static inline struct packet *packet_at(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct packet, link);
}

static inline struct operation *operation_at(struct weft_link *link) {
    return WEFT_CONTAINER(link, struct operation, link);
}

static inline bool is_receiving(const struct socket *socket) {
    return socket->state == OPEN || socket->state == ACCEPTED;
}

void *simnet_allocate(size_t bytes);

/* For lists of things that begin with their link. */
void simnet_free_all(struct weft_list *list);

/* connections.c */
/* Null while it is being made. */
struct socket *connection_to(struct endpoint *from, int rank);
void connection_post(struct socket *socket, struct operation *operation);
void connection_close(struct socket *socket, bool reports_errors, bool hangs_up);
/* As when an adapter has had an error. */
void connection_fail(struct socket *socket);
/* What the provider does when its queue is read, and whether there is anything to do. */
void connections_progress(struct endpoint *endpoint);
bool connections_have_work(const struct endpoint *endpoint);

/* faults.c: for each packet that leaves, and each connection that is accepted. */
void maybe_strike(struct socket *socket);
void maybe_lose_acceptance(struct socket *accepted);

/* provider.c */
void provider_open_device(struct device *device);
struct endpoint *provider_open_endpoint(struct device *device, uint16_t port);
void complete(struct endpoint *endpoint, void *context, size_t length, bool has_failed);

/* rails.c: null unless a live registration of the device covers these bytes. */
void *registered_memory(const struct device *device, struct fi_rma_iov remote);

#endif
