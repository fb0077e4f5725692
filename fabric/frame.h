/* The packets on the network: frames behind their header, and the transport's control messages. */
#ifndef WEFT_FABRIC_FRAME_H
#define WEFT_FABRIC_FRAME_H

#include "transport/transport.h"

#include <string.h>

enum weft_packet_kind {
    WEFT_PACKET_FRAME,
    /* The control messages. They are not themselves acknowledged, and any of them may be lost. */
    WEFT_PACKET_ACK_REQUEST,
    WEFT_PACKET_ACK,
    WEFT_PACKET_CLOSE, /* an ACK from a process that is closing its transport */
    WEFT_PACKET_ABORT, /* an ACK from a process that has reported the receiver lost */
    WEFT_PACKET_GAP,   /* an ACK from a process at which a frame has passed a missing one */
    WEFT_PACKET_KINDS
};

enum {
    WEFT_PEER_BITS = 28,
    WEFT_LAST_PEER = (1 << WEFT_PEER_BITS) - 1,
    /* Frames to one peer that may be unacknowledged. With so few, 16 bits identify each. */
    WEFT_SEND_WINDOW = 16384
};

/* It is kept to 16 bytes because a provider may inject as little as 64. */
struct weft_fabric_header {
    uint64_t key;
    uint32_t source : WEFT_PEER_BITS; /* the receiver's number for the sender */
    uint32_t kind : 32 - WEFT_PEER_BITS;
    /* These two are for frames only. */
    uint16_t number; /* its place among the frames from `source` */
    uint16_t ack;    /* every frame before this number has reached `source` */
};

/* It may be held up on one rail for any number of frames on another, so its numbers are whole. */
struct weft_control {
    struct weft_fabric_header header;
    uint32_t ack;
    uint32_t request; /* the number of an ACK request, which its answer repeats; or 0 */
    /* For each rail, how many fences a request asks for, or an answer's sender has made. */
    uint16_t fences[WEFT_MAX_RAILS];
};

/* Returns whether these bytes have the form of a packet. The caller checks its source and key. */
static inline bool weft_fabric_decode(const void *bytes, size_t size,
                                      struct weft_fabric_header *header) {
    if (size < sizeof *header) return false;
    memcpy(header, bytes, sizeof *header);
    return header->kind == WEFT_PACKET_FRAME ||
           (header->kind < WEFT_PACKET_KINDS && size == sizeof(struct weft_control));
}

/* The number nearest to `reference` that has these low 16 bits. */
static inline uint32_t weft_widen_number(uint16_t number, uint32_t reference) {
    uint32_t ahead = (uint16_t)(number - reference);
    return reference + ahead - (ahead > INT16_MAX ? 1U << 16 : 0);
}

/* For counts that wrap around. */
static inline bool weft_is_before(uint32_t a, uint32_t b) { return (int32_t)(a - b) < 0; }

#endif
