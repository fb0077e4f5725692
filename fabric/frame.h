/* What precedes every frame on the network, and is the whole of a control message. */
#ifndef WEFT_FABRIC_FRAME_H
#define WEFT_FABRIC_FRAME_H

#include "weft/common.h"

#include <string.h>

enum weft_packet_kind {
    WEFT_PACKET_FRAME,
    /* The control messages. They are not themselves acknowledged, and any of them may be lost. */
    WEFT_PACKET_ACK_REQUEST,
    WEFT_PACKET_ACK,
    WEFT_PACKET_CLOSE, /* an ACK from a process that is closing its transport */
    WEFT_PACKET_ABORT, /* an ACK from a process that has reported the receiver lost */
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
    /* A frame's place among those from `source`. An ACK request counts requests here instead, and
     * the other control messages repeat the last such count that their sender has seen. */
    uint16_t number;
    uint16_t ack; /* every frame before this number has reached `source` */
};

/* Returns whether these bytes have the form of a packet. The caller checks its source and key. */
static inline bool weft_fabric_decode(const void *bytes, size_t size,
                                      struct weft_fabric_header *header) {
    if (size < sizeof *header) return false;
    memcpy(header, bytes, sizeof *header);
    return header->kind == WEFT_PACKET_FRAME ||
           (header->kind < WEFT_PACKET_KINDS && size == sizeof *header);
}

/* The number nearest to `reference` that has these low 16 bits. */
static inline uint32_t weft_widen_number(uint16_t number, uint32_t reference) {
    uint32_t ahead = (uint16_t)(number - reference);
    return reference + ahead - (ahead > INT16_MAX ? 1U << 16 : 0);
}

#endif
