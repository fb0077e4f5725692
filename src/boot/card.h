/* A rank's card is what it tells all others at start-up. The job's nodes follow from the cards. */
#ifndef WEFT_BOOT_CARD_H
#define WEFT_BOOT_CARD_H

#include "base/settings.h"
#include "shm/shm.h"

enum { WEFT_PROTOCOL = 7, WEFT_HOST_SIZE = 72, WEFT_CARD_CPU_WORDS = 16 };

/* Later versions keep the size and the first two fields, so that they can be told apart. */
struct weft_card {
    uint32_t byte_order;
    uint32_t protocol;
    uint32_t status; /* of this rank's start-up so far */
    int32_t virtual_node;
    int64_t pid;
    uint64_t job_id;  /* random; rank 0's counts */
    uint64_t job_key; /* likewise, and secret */
    uint64_t kernel;  /* tells running kernels apart */
    uint64_t network; /* tells a kernel's network namespaces apart */
    char host[WEFT_HOST_SIZE];
    uint64_t cpus[WEFT_CARD_CPU_WORDS];
    struct weft_settings_digest settings;
    struct weft_shm_address shm;
    uint8_t reserved[32];
};

_Static_assert(sizeof(struct weft_card) == 384, "all versions exchange cards of one size");

/* Fills in all but the status and the shared-memory address, even if it fails. */
weft_status weft_card_make(struct weft_card *card);

/* Fail alike on all ranks if a byte order or a protocol, or a setting, differs from rank 0's. */
weft_status weft_cards_check_versions(const struct weft_card *cards, int size);
weft_status weft_cards_check_settings(const struct weft_card *cards, int size);

/* Whether two ranks form a node, provided that they can hand each other memory. */
bool weft_cards_may_share(const struct weft_card *a, const struct weft_card *b);

/* Whether loopback reaches all ranks. */
bool weft_cards_one_machine(const struct weft_card *cards, int size);

/* Whether the ranks on this rank's host outnumber the cores that they may use. */
bool weft_cards_oversubscribed(const struct weft_card *cards, int size, int rank);

/* Takes the lowest rank that each rank shares memory with, and replaces it by the number of its
 * node. Returns how many nodes there are. */
int weft_number_nodes(int *leaders, int size);

#endif
