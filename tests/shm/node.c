/* A node as a whole: with a rank that is stopped, and with many ranks. */
#include "shm/node.h"
#include "base/unit.h"
#include "shm/pages.h"
#include "shm/shm.h"
#include "shm/single_copy.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MANY = 256, LIMIT_SECONDS = 60 };

static uint64_t word_for_put;

static void note_source(void *source_out, int source, const void *frame, size_t size) {
    (void)frame;
    (void)size;
    *(int *)source_out = source;
}

static void note_done(struct weft_direct *direct, weft_status status) {
    (void)direct;
    assert_int_equal(status, WEFT_OK);
}

static void send_frame(struct weft_transport *from, int to) {
    assert_non_null(from->ops->reserve(from, to, 8));
    from->ops->commit(from, to, 8, false);
}

/* Opens one rank of two, and swaps addresses with the other over `channel`. */
static struct weft_transport *join(int rank, int channel) {
    static const int ranks[] = {0, 1};
    struct weft_shm_address addresses[2];
    struct weft_transport *transport;
    bool joined = weft_shm_open(rank, 2, -1, &transport, &addresses[rank]) == WEFT_OK &&
                  write(channel, &addresses[rank], sizeof *addresses) > 0 &&
                  read(channel, &addresses[1 - rank], sizeof *addresses) > 0 &&
                  weft_shm_connect(transport, ranks, addresses, 2) == WEFT_OK;
    return joined ? transport : NULL;
}

/* Stops itself while armed, and then expects all that was sent meanwhile. A lost wake-up hangs. */
static bool run_stopped_rank(int channel) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct weft_transport *transport = join(1, channel);
    uint32_t ticket;
    int source = -1;
    if (!transport || !transport->ops->arm(transport, WEFT_SLEEPER_PROGRAM, &ticket)) return false;
    transport->owner = &source;
    transport->deliver = note_source;
    *transport->activity = WEFT_ASLEEP;
    raise(SIGSTOP);
    transport->ops->sleep(transport, WEFT_SLEEPER_PROGRAM, ticket, UINT64_MAX);
    return transport->node_ops->park(transport, UINT64_MAX) &&
           transport->ops->poll(transport) == 1 && source == 0 && word_for_put == 7;
}

static void no_first_call_waits_for_a_stopped_rank(void **state) {
    (void)state;
    int ends[2];
    int status;
    uint64_t value = 7;
    bool can_copy = weft_single_copy_probe(getpid(), (uintptr_t)&value, value);
    word_for_put = can_copy ? 0 : value;
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    pid_t child = fork();
    if (child == 0) _exit(!run_stopped_rank(ends[1]));
    struct weft_transport *transport = join(0, ends[0]);
    assert_non_null(transport);
    assert_true(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));

    alarm(LIMIT_SECONDS);
    struct weft_direct put = {1,
                              WEFT_DIRECT_PUT,
                              {.base = &value, .bytes = sizeof value},
                              {.address = (uintptr_t)&word_for_put},
                              note_done};
    assert_int_equal(transport->ops->direct(transport, &put), can_copy);
    assert_int_equal(transport->node_ops->activity_of(transport, 1), WEFT_ASLEEP);
    transport->node_ops->wake_peer(transport, 1, WEFT_SLEEPER_PROGRAM);
    transport->node_ops->unpark(transport, 1);
    send_frame(transport, 1);

    kill(child, SIGCONT);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    alarm(0);
    transport->ops->close(transport);
}

static size_t count_segments(void) {
    size_t count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[1024]; fgets(line, sizeof line, maps);)
        count += strstr(line, "memfd:weft") != NULL;
    fclose(maps);
    return count;
}

static size_t resident_queue_pages(struct weft_transport *transport) {
    const struct weft_shm_peer *peers = weft_shm_of(transport)->peers;
    size_t bytes = MANY * (size_t)((char *)peers[1].queue - (char *)peers[0].queue);
    size_t pages = bytes / weft_page_size();
    unsigned char *is_resident = test_malloc(pages);
    size_t resident = 0;
    assert_int_equal(mincore(peers[0].queue, bytes, is_resident), 0);
    for (size_t i = 0; i < pages; i++) resident += is_resident[i] & 1;
    test_free(is_resident);
    return resident;
}

static void a_rank_among_many_costs_a_few_descriptors_mappings_and_pages(void **state) {
    (void)state;
    static struct weft_transport *transports[MANY];
    static struct weft_shm_address addresses[MANY];
    int ranks[MANY];
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 4 * MANY;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    for (int i = 0; i < MANY; i++) {
        ranks[i] = i;
        assert_int_equal(weft_shm_open(i, MANY, -1, &transports[i], &addresses[i]), WEFT_OK);
    }
    /* The first rank, whose segment holds the queues, connects last. */
    for (int i = MANY - 1; i >= 0; i--)
        assert_int_equal(weft_shm_connect(transports[i], ranks, addresses, MANY), WEFT_OK);
    assert_int_equal(resident_queue_pages(transports[0]), 0);

    for (int i = 0; i < MANY; i++) send_frame(transports[i], (i + 1) % MANY);
    assert_in_range(count_segments(), MANY, 3 * MANY);
    for (int i = 0; i < MANY; i++) {
        int source = -1;
        transports[i]->owner = &source;
        transports[i]->deliver = note_source;
        assert_int_equal(transports[i]->ops->poll(transports[i]), 1);
        assert_int_equal(source, (i + MANY - 1) % MANY);
    }
    for (int i = 0; i < MANY; i++) transports[i]->ops->close(transports[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_first_call_waits_for_a_stopped_rank),
        cmocka_unit_test(a_rank_among_many_costs_a_few_descriptors_mappings_and_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
