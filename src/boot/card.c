#include "boot/card.h"

#include "base/error.h"
#include "base/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BYTE_ORDER_MARK = 0x57654674, MOST_CPUS = 8192 };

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

/* Higher numbers wrap around, which at worst makes a huge machine look oversubscribed. */
static void read_cpus(uint64_t cpus[WEFT_CARD_CPU_WORDS]) {
    cpu_set_t sets[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof sets, sets) != 0) memset(sets, 0xff, sizeof sets);
    for (size_t cpu = 0; cpu < MOST_CPUS; cpu++)
        if (CPU_ISSET_S(cpu, sizeof sets, sets))
            cpus[cpu / 64 % WEFT_CARD_CPU_WORDS] |= UINT64_C(1) << cpu % 64;
}

weft_status weft_card_make(struct weft_card *card) {
    *card = (struct weft_card){
        .byte_order = BYTE_ORDER_MARK, .protocol = WEFT_PROTOCOL, .pid = getpid()};
    gethostname(card->host, sizeof card->host - 1);
    card->kernel = kernel_identity(card->host);
    struct stat network;
    if (stat("/proc/self/ns/net", &network) == 0) card->network = network.st_ino;
    read_cpus(card->cpus);
    weft_settings_digest(&card->settings);

    const char *virtual_node = getenv("WEFTRUN_VIRTUAL_NODE");
    int64_t number = 0;
    if (virtual_node && !weft_parse_integer(virtual_node, 0, INT32_MAX, &number))
        return weft_fail(WEFT_ERR_LAUNCHER, "WEFTRUN_VIRTUAL_NODE=%s is not a node's number",
                         virtual_node);
    card->virtual_node = (int32_t)number;

    uint64_t random[2];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return weft_fail_errno(errno, "cannot draw the job's random key");
    card->job_id = random[0] | 1;
    card->job_key = random[1];
    return WEFT_OK;
}

weft_status weft_cards_check_versions(const struct weft_card *cards, int size) {
    for (int rank = 1; rank < size; rank++) {
        if (cards[rank].byte_order != cards[0].byte_order)
            return weft_fail(WEFT_ERR_MISMATCH,
                             "rank %d has another byte order than rank 0; a job cannot mix them",
                             rank);
        if (cards[rank].protocol != cards[0].protocol)
            return weft_fail(WEFT_ERR_MISMATCH,
                             "rank %d has protocol version %u and rank 0 has %u: use the same "
                             "release of Weft on all hosts",
                             rank, cards[rank].protocol, cards[0].protocol);
    }
    return WEFT_OK;
}

weft_status weft_cards_check_settings(const struct weft_card *cards, int size) {
    weft_status status = WEFT_OK;
    for (int rank = 1; status == WEFT_OK && rank < size; rank++)
        status = weft_settings_compare(0, &cards[0].settings, rank, &cards[rank].settings);
    return status;
}

static bool same_host(const struct weft_card *a, const struct weft_card *b) {
    return a->kernel == b->kernel && strncmp(a->host, b->host, sizeof a->host) == 0;
}

bool weft_cards_may_share(const struct weft_card *a, const struct weft_card *b) {
    return same_host(a, b) && a->virtual_node == b->virtual_node;
}

bool weft_cards_one_machine(const struct weft_card *cards, int size) {
    for (int rank = 1; rank < size; rank++)
        if (cards[rank].kernel != cards[0].kernel || cards[rank].network != cards[0].network)
            return false;
    return true;
}

bool weft_cards_oversubscribed(const struct weft_card *cards, int size, int rank) {
    uint64_t cpus[WEFT_CARD_CPU_WORDS] = {0};
    int ranks = 0;
    for (int other = 0; other < size; other++) {
        if (!same_host(&cards[rank], &cards[other])) continue;
        ranks++;
        for (size_t i = 0; i < WEFT_CARD_CPU_WORDS; i++) cpus[i] |= cards[other].cpus[i];
    }
    int cores = 0;
    for (size_t i = 0; i < WEFT_CARD_CPU_WORDS; i++) cores += __builtin_popcountll(cpus[i]);
    return ranks > cores;
}

int weft_number_nodes(int *leaders, int size) {
    /* A rank that reaches a node's member but not its leader cannot join that node. */
    for (int rank = 0; rank < size; rank++) {
        int leader = leaders[rank];
        if (leader < 0 || leader > rank || leaders[leader] != leader) leaders[rank] = rank;
    }
    int nodes = 0;
    for (int rank = 0; rank < size; rank++)
        leaders[rank] = leaders[rank] == rank ? nodes++ : leaders[leaders[rank]];
    return nodes;
}
