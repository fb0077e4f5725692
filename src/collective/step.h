/* The steps that a rank takes in a collective. */
#ifndef WEFT_COLLECTIVE_STEP_H
#define WEFT_COLLECTIVE_STEP_H

#include "data/cursor.h"

/* Inside a node, a collective goes in numbered rounds. In each, a member may post once: it fills a
 * slot of its own in the team's shared area, which others then read. It has WEFT_SLOTS slots, and
 * reuses one when its readers have passed that round. */
enum {
    WEFT_SLOTS = 16,
    WEFT_INLINE_BYTES = 176, /* a post up to this size lies beside its slot's flag */
    WEFT_EVERY_MEMBER = -1
};

/* Memory that a step names. Where a post lies is known only when the collective runs. */
struct weft_place {
    char *address; /* or the offset in the post */
    uint32_t round;
    uint16_t member;
    bool is_post;
    bool is_inline;
};

static inline struct weft_place weft_private(const void *address) {
    return (struct weft_place){.address = (char *)address};
}

static inline struct weft_place weft_place_at(struct weft_place place, size_t offset) {
    place.address = weft_at(place.address, (int64_t)offset);
    return place;
}

enum weft_step_kind {
    /* Messages, to and from the rank `peer` of the team. They go on beside the later steps. */
    WEFT_STEP_SEND,
    WEFT_STEP_RECEIVE,
    WEFT_STEP_WAIT, /* for all of them */

    /* Posts. `peer` is a member of the node. */
    WEFT_STEP_CLAIM, /* waits until this member's slot for the round is free */
    WEFT_STEP_POST,  /* for `peer`, or WEFT_EVERY_MEMBER, to read */
    WEFT_STEP_AWAIT, /* the post of `peer` */
    WEFT_STEP_PASS,  /* says that this member reads no more from rounds before this one */

    /* Work on this rank alone. */
    WEFT_STEP_COPY,
    WEFT_STEP_COMBINE, /* to = from op right, where `to` may be either */
    WEFT_STEP_COPY_STRIDED,
    WEFT_STEP_PACK,
    WEFT_STEP_UNPACK,

    WEFT_STEP_DECIDE /* has the rest of the steps written, from what the ranks have surveyed */
};

struct weft_step {
    enum weft_step_kind kind;
    int peer;
    size_t bytes;
    struct weft_place to;
    struct weft_place from;
    union {
        uint32_t round;
        struct weft_place right;
        /* The program's side of a message, pack or unpack; a null layout is consecutive bytes. */
        struct {
            const weft_layout *layout;
            size_t count;
            bool has_length; /* packed data begin with their length, and `bytes` is the room */
        } items;
        struct {
            size_t count;
            int64_t to_stride;
            int64_t from_stride;
        } blocks;
    };
};

#endif
