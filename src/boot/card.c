#include "boot/card.h"

#include "base/error.h"
#include "base/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BYTE_ORDER_MARK = 0x57654674 };

static uint64_t hash(const char *text) {
    uint64_t value = 14695981039346656037U;
    for (; *text; text++) value = (value ^ (unsigned char)*text) * 1099511628211U;
    return value;
}

/* Without /proc, the host name has to do. */
static uint64_t kernel_identity(const char *host) {
    char id[64] = "";
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file < 0) return hash(host);
    ssize_t length = read(file, id, sizeof id - 1);
    close(file);
    return hash(length > 0 ? id : host);
}

struct weft_version weft_own_version(void) {
    return (struct weft_version){BYTE_ORDER_MARK, WEFT_PROTOCOL};
}

weft_status weft_version_check(struct weft_version first, int rank, struct weft_version other) {
    if (other.byte_order != first.byte_order)
        return weft_fail(WEFT_ERR_MISMATCH,
                         "rank %d has another byte order than rank 0; a job cannot mix them", rank);
    if (other.protocol != first.protocol)
        return weft_fail(WEFT_ERR_MISMATCH,
                         "rank %d has protocol version %u and rank 0 has %u: use the same "
                         "release of Weft on all hosts",
                         rank, other.protocol, first.protocol);
    return WEFT_OK;
}

static weft_status draw_keys(struct weft_card *card) {
    uint64_t random[4];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return weft_fail_errno(errno, "cannot draw the job's random key");
    card->job_id = random[0] | 1;
    card->job_key = random[1];
    card->nodes = (struct weft_handover_address){random[2], random[3]};
    return WEFT_OK;
}

static weft_status read_virtual_node(struct weft_card *card) {
    const char *text = getenv("WEFTRUN_VIRTUAL_NODE");
    int64_t number = 0;
    if (text && !weft_parse_integer(text, 0, INT32_MAX, &number))
        return weft_fail(WEFT_ERR_LAUNCHER, "WEFTRUN_VIRTUAL_NODE=%s is not a node's number", text);
    card->virtual_node = (int32_t)number;
    return WEFT_OK;
}

weft_status weft_card_make(struct weft_card *card) {
    *card = (struct weft_card){.version = weft_own_version()};
    gethostname(card->host, sizeof card->host - 1);
    card->kernel = kernel_identity(card->host);
    struct stat network;
    if (stat("/proc/self/ns/net", &network) == 0) card->network = network.st_ino;
    weft_settings_digest(&card->settings);
    weft_status status = draw_keys(card);
    if (status == WEFT_OK) status = read_virtual_node(card);
    card->status = status;
    return status;
}

bool weft_cards_share_network(const struct weft_card *a, const struct weft_card *b) {
    return a->kernel == b->kernel && a->network == b->network;
}

/* A local socket is seen only in its own kernel and network namespace, so those need no part. */
struct weft_handover_address weft_card_node_address(const struct weft_card *card,
                                                    const struct weft_card *first) {
    char node[WEFT_HOST_SIZE + 64];
    snprintf(node, sizeof node, "%u %u %d %s", card->version.protocol, geteuid(),
             card->virtual_node, card->host);
    return (struct weft_handover_address){first->nodes.socket ^ hash(node), first->nodes.secret};
}
