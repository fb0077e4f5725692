/* Rank 0's card is the first thing that all ranks learn. It tells them how to find their nodes. */
#ifndef WEFT_BOOT_CARD_H
#define WEFT_BOOT_CARD_H

#include "base/settings.h"
#include "shm/handover.h"

enum { WEFT_PROTOCOL = 7, WEFT_HOST_SIZE = 72 };

/* All versions begin what they tell each other with this. */
struct weft_version {
    uint32_t byte_order;
    uint32_t protocol;
};

struct weft_version weft_own_version(void);

/* Fails if a rank's byte order or protocol differs from rank 0's. */
weft_status weft_version_check(struct weft_version first, int rank, struct weft_version other);

struct weft_card {
    struct weft_version version;
    uint64_t kernel;  /* tells running kernels apart */
    uint64_t network; /* tells a kernel's network namespaces apart */
    uint32_t status;  /* of making this card */
    int32_t virtual_node;
    uint64_t job_id;                    /* random; rank 0's counts */
    uint64_t job_key;                   /* likewise, and secret */
    struct weft_handover_address nodes; /* likewise */
    char host[WEFT_HOST_SIZE];
    struct weft_settings_digest settings;
};

/* Fills in what it can, even if it fails. */
weft_status weft_card_make(struct weft_card *card);

/* Whether loopback leads from one to the other. */
bool weft_cards_share_network(const struct weft_card *a, const struct weft_card *b);

/* Where the owner of `card` looks for its node. It is the same for ranks that may share memory. */
struct weft_handover_address weft_card_node_address(const struct weft_card *card,
                                                    const struct weft_card *first);

#endif
