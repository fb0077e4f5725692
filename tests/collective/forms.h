/* A trial is one collective, drawn from a seed that all ranks share, together with what a plain
 * sequential reference says that its buffers must hold afterwards. */
#ifndef TESTS_COLLECTIVE_FORMS_H
#define TESTS_COLLECTIVE_FORMS_H

#include "support/pattern.h"

enum { KINDS = WEFT_EXCLUSIVE_SCAN + 1, MAX_BLOCKS = 48 };

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

enum operand {
    INTEGER_SUM,
    BYTE_XOR,
    DOUBLE_SUM,
    SPACED_MAX, /* some ranks have gaps between the elements */
    LOCATION,   /* the elements have holes */
    OWN_SUM,
    OWN_ORDERED, /* this and those below do not commute */
    OWN_PADDED,
    OWN_HUGE,
    OPERANDS
};

/* What all ranks agree on. Each draws its layouts and offsets for itself. */
struct recipe {
    uint64_t seed;
    weft_collective_kind kind;
    enum form form;
    size_t bytes; /* of a typical block */
    int root;
    int second_group;
    enum operand operand;
    bool is_vector;
    bool in_place;
    bool is_plain; /* without layouts or spare room, so that ranks may use the short calls */
};

struct block {
    size_t bytes;     /* that are sent; there may be room for more */
    uint64_t content; /* the seed of those bytes */
    size_t count;
    int64_t offset;
    const weft_layout *layout;
};

struct buffer {
    struct block blocks[MAX_BLOCKS];
    int count;
    bool is_vector;
    unsigned char *memory;
    unsigned char *expected;
    size_t bytes;
    size_t origin; /* where in the memory the offsets count from */
};

struct trial {
    struct recipe recipe;
    weft_team *team;
    int rank;
    int size;
    int first_peer; /* of the ranks whose input makes this rank's output */
    int peers;
    uint64_t round;
    weft_collective call; /* without its buffers and blocks */
    struct buffer input;
    struct buffer output;
    bool shares_buffer; /* a reduction's output is its input */
    int sources[MAX_BLOCKS];
    int targets[MAX_BLOCKS];
    weft_persistent *persistent;
    weft_request *request;
};

/* A number below `limit` that depends only on the arguments. */
uint64_t draw(uint64_t seed, uint64_t salt, uint64_t limit);

/* The same with the trial's seed, and with that and this rank. */
static inline uint64_t draw_shared(const struct trial *trial, uint64_t salt, uint64_t limit) {
    return draw(trial->recipe.seed, salt, limit);
}

static inline uint64_t draw_own(const struct trial *trial, uint64_t salt, uint64_t limit) {
    return draw(trial->recipe.seed + ((uint64_t)(trial->rank + 1) << 40), salt, limit);
}

static inline bool is_reduction(weft_collective_kind kind) { return kind >= WEFT_REDUCE; }

static inline bool has_root(weft_collective_kind kind) {
    return kind == WEFT_BROADCAST || kind == WEFT_GATHER || kind == WEFT_SCATTER ||
           kind == WEFT_REDUCE;
}

static inline bool is_peer(const struct trial *trial, int rank) {
    return rank >= trial->first_peer && rank < trial->first_peer + trial->peers;
}

/* forms_trial.c. Opening a persistent trial prepares it. Each round has other data. */
struct trial *trial_open(weft_team *team, struct recipe recipe);
void trial_start(struct trial *trial);
void trial_finish(struct trial *trial);
void trial_close(struct trial *trial);

/* forms_buffers.c */
void fill_random(void *data, size_t bytes, uint64_t seed);
weft_layout_info info_of(const weft_layout *layout);
/* Gives the blocks their offsets, and the buffer its memory. */
void buffer_allocate(struct buffer *buffer, bool is_scattered, bool is_reversed);
void buffer_clear(struct buffer *buffer);
/* Writes the block's packed bytes to what the buffer must hold in the end, and to what it holds. */
void buffer_expect(struct buffer *buffer, const struct block *block, const void *packed);
void buffer_write(struct buffer *buffer, const struct block *block, const void *packed);

/* forms_moves.c and forms_reductions.c: the blocks of a trial, and its data for a round. */
void move_describe(struct trial *trial);
void move_fill(struct trial *trial);
void move_layouts_free(void);
void reduction_describe(struct trial *trial);
void reduction_fill(struct trial *trial);
void reduction_layouts_free(void);

/* forms_errors.c */
void bad_arguments(void);
void bad_persistent_calls(void);
void short_blocks(void);

#endif
