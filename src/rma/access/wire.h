/* The records of one-sided communication, as they travel. */
#ifndef WEFT_RMA_ACCESS_WIRE_H
#define WEFT_RMA_ACCESS_WIRE_H

#include "base/bytes.h"
#include "dispatch/dispatch.h"
#include "weft/layout.h"

enum {
    WEFT_KIND_FRAGMENT = WEFT_KINDS_RMA,
    WEFT_KIND_ANSWER,
    WEFT_KIND_POST,
    WEFT_KIND_REFUSAL,
    WEFT_KIND_PULL,
    WEFT_KIND_PULLED,
    WEFT_KIND_REVOKE = WEFT_KINDS_DIRECTORY,
    WEFT_KIND_REVOKED
};

/* A fragment's flags. A lock is taken before its operations are applied; the rest happens after. */
enum {
    WEFT_FLAG_LOCK = 1,
    WEFT_FLAG_UNLOCK = 2,
    WEFT_FLAG_EXCLUSIVE = 4,  /* the mode of the lock or the unlock */
    WEFT_FLAG_NO_QUEUE = 8,   /* lock-all: grant it now or drop it */
    WEFT_FLAG_PASS = 16,      /* with NO_QUEUE: even if others are queued */
    WEFT_FLAG_HAS_TURN = 32,  /* a retry, with the turn that the drop gave it */
    WEFT_FLAG_ANSWER = 64,    /* answer once the operations are in memory */
    WEFT_FLAG_COMPLETE = 128, /* the last of a start epoch */
    WEFT_FLAG_FENCE = 256,    /* the last before a fence */
    WEFT_FLAG_ODD = 512,      /* its origin has left an odd number of counted fences */
    WEFT_FLAG_EARLY = 1024,   /* with COMPLETE: its origin has not had the post */
    WEFT_FLAG_POST = 2048,    /* with COMPLETE: its origin has posted too */
    WEFT_ALL_FLAGS = 4095
};

/* Followed by operations. */
struct weft_fragment_header {
    uint32_t window;        /* the target's number for it */
    uint32_t origin_window; /* the origin's, for the answer */
    uint32_t flags;
    union {
        uint32_t turn;   /* of a request for the lock, with WEFT_FLAG_HAS_TURN */
        uint32_t origin; /* in any other fragment: the origin's rank in the window */
    };
};

enum weft_code {
    WEFT_CODE_PUT,
    WEFT_CODE_GET,
    WEFT_CODE_ACCUMULATE,
    WEFT_CODE_FETCH, /* get-accumulate */
    WEFT_CODE_SWAP,  /* its payload is the expected element, then the desired one */
    WEFT_CODE_SIGNAL,
    /* The rest are for dynamic windows, and carry no payload; see method_dynamic.c. */
    WEFT_CODE_CHECK, /* only asks whether the memory is attached */
    WEFT_CODE_BEGIN, /* its offset is the number of the group of what follows in this fragment */
    WEFT_CODE_END,   /* that group is over */
    WEFT_CODES
};

/* One operation on `count` blocks of `block` bytes. Layouts travel as these, already flattened.
 * Listed:  `count` times an offset and a block's payload, padded to 8 bytes.
 * Strided: an offset, a stride, and the payload of all blocks, padded to 8 bytes. */
struct weft_op_header {
    uint8_t code;
    uint8_t type;
    uint8_t op;
    uint8_t strided;
    uint16_t block;
    uint16_t count;
};

static inline bool weft_code_fetches(unsigned code) {
    return code == WEFT_CODE_GET || code == WEFT_CODE_FETCH || code == WEFT_CODE_SWAP;
}

/* Bytes that travel with each block. */
static inline size_t weft_op_payload(struct weft_op_header header) {
    if (header.code == WEFT_CODE_GET || header.code >= WEFT_CODE_CHECK) return 0;
    if (header.code == WEFT_CODE_SWAP) return 2 * (size_t)header.block;
    return header.op == WEFT_NO_OP ? 0 : header.block;
}

/* Bytes that follow the header. */
static inline size_t weft_op_size(struct weft_op_header header) {
    size_t payload = weft_op_payload(header);
    if (header.strided) return 16 + weft_round_up(header.count * payload, 8);
    return header.count * (8 + weft_round_up(payload, 8));
}

/* Words from one block of a listed operation to the next. */
static inline size_t weft_op_step(struct weft_op_header header) {
    return 1 + weft_round_up(weft_op_payload(header), 8) / 8;
}

/* An operation in a fragment that is known to be well formed. */
struct weft_packed_op {
    struct weft_op_header header;
    const uint64_t *body;
};

/* Reads the operation at `*next` and moves past it. False at the end. */
static inline bool weft_op_read(const void **next, const char *end, struct weft_packed_op *op) {
    const char *start = *next;
    if (start >= end) return false;
    memcpy(&op->header, start, sizeof op->header);
    op->body = (const uint64_t *)*next + 1;
    *next = start + sizeof op->header + weft_op_size(op->header);
    return true;
}

static inline uint64_t weft_op_offset(const struct weft_packed_op *op, size_t block) {
    return op->header.strided ? op->body[0] + block * op->body[1]
                              : op->body[block * weft_op_step(op->header)];
}

static inline const char *weft_op_data(const struct weft_packed_op *op, size_t block) {
    if (op->header.strided)
        return (const char *)(op->body + 2) + block * weft_op_payload(op->header);
    return (const char *)(op->body + block * weft_op_step(op->header) + 1);
}

enum weft_answer {
    WEFT_ANSWER_DONE,     /* the fragment is in memory, under its lock if it asked for one */
    WEFT_ANSWER_QUEUED,   /* with its data; DONE follows */
    WEFT_ANSWER_STRIPPED, /* queued without its data and flags; RESEND follows */
    WEFT_ANSWER_RESEND,   /* the lock is held, and the fragment must come again */
    WEFT_ANSWER_DROPPED,  /* ask again, with the turn */
    WEFT_ANSWERS
};

/* With DONE, followed by what the fragment fetched, in order and without padding. */
struct weft_answer_header {
    uint32_t window;
    uint32_t target; /* its rank in the window */
    uint32_t answer;
    uint32_t turn;
};

/* Comes ahead of a fragment's answer, for each of its operations that a dynamic window refused. */
struct weft_refusal {
    uint32_t window;
    uint32_t target;
    uint64_t group;        /* or 0 */
    uint64_t address;      /* of the first block that is not attached */
    uint64_t bytes;        /* of that block; 0 if an earlier refusal of the group has named it */
    uint32_t result_start; /* the part of the answer's results that holds nothing */
    uint32_t result_bytes;
};

struct weft_revocation_answer {
    uint32_t window; /* the target's number for it */
    uint32_t origin;
};

/* Has an origin forget the keys of a dynamic window's target; see window/directory.h. */
struct weft_revocation {
    uint32_t window;
    uint32_t target;
    struct weft_revocation_answer answer; /* to send back */
};

/* A post, word that a lock has been released, or an inquiry after its holder. */
struct weft_notice {
    uint32_t window;
    uint32_t sender; /* its rank in the window */
};

/* Whether the operations are well formed and stay inside `window_size` bytes. */
bool weft_operations_valid(const void *operations, size_t size, uint64_t window_size,
                           size_t *fetched_bytes);

#endif
