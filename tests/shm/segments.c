/* Making and attaching segments, and what happens at the system's limits. */
#include "base/unit.h"
#include "shm/node.h"
#include "shm/pages.h"
#include "shm/pair.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, MAX_DESCRIPTORS = 256 };

static struct weft_segment *create(size_t size) {
    struct weft_segment *segment = NULL;
    assert_int_equal(left->node_ops->create(left, size, &segment), WEFT_OK);
    return segment;
}

static weft_status attach(uint64_t name, struct weft_segment **segment) {
    return right->node_ops->attach(right, LEFT, name, segment);
}

static bool is_mapped(void *page) { return msync(page, 1, MS_ASYNC) == 0; }

/* Those whose size is sealed, which sockets in passing are not. */
static int count_segment_descriptors(void) {
    int count = 0;
    for (int i = 0; i < MAX_DESCRIPTORS; i++) {
        int seals = fcntl(i, F_GET_SEALS);
        if (seals < 0 || !(seals & F_SEAL_SHRINK)) continue;
        assert_true(fcntl(i, F_GETFD) & FD_CLOEXEC);
        count++;
    }
    return count;
}

static void a_peer_shares_the_bytes_even_after_the_owner_lets_go(void **state) {
    (void)state;
    struct weft_segment *own = create(MIB + 1);
    struct weft_segment *seen;
    assert_int_equal(attach(own->name, &seen), WEFT_OK);
    assert_int_equal(seen->size, own->size);
    assert_int_equal(((char *)seen->base)[MIB], 0);
    ((char *)own->base)[MIB] = 7;
    left->node_ops->release(left, own);
    assert_int_equal(((char *)seen->base)[MIB], 7);
}

static void a_segment_is_mapped_once_until_its_last_release(void **state) {
    (void)state;
    struct weft_segment *own = create(0);
    struct weft_segment *first;
    struct weft_segment *second;
    assert_int_equal(attach(own->name, &first), WEFT_OK);
    assert_int_equal(attach(own->name, &second), WEFT_OK);
    void *base = first->base;
    assert_ptr_equal(second->base, base);
    right->node_ops->release(right, first);
    assert_true(is_mapped(base));
    right->node_ops->release(right, second);
    assert_false(is_mapped(base));
}

static void sealing_frees_the_descriptor_and_ends_the_offer(void **state) {
    (void)state;
    int before = count_segment_descriptors();
    struct weft_segment *own = create(1);
    struct weft_segment *seen;
    assert_int_equal(count_segment_descriptors(), before + 1);
    left->node_ops->seal(left, own);
    assert_int_equal(count_segment_descriptors(), before);
    assert_int_equal(attach(own->name, &seen), WEFT_ERR_ARGUMENT);
    assert_contains(weft_error_detail(), "rank 1 does not offer");
    assert_int_equal(right->node_ops->attach(right, 2, own->name, &seen), WEFT_ERR_RANK);
}

static void a_peer_needs_the_secret_and_cannot_shrink_a_segment(void **state) {
    (void)state;
    struct weft_handover_address address = weft_shm_of(left)->segments.server.address;
    int descriptor;
    assert_int_equal(weft_handover_fetch(&address, WEFT_QUEUE_SEGMENT, &descriptor), 0);
    assert_int_equal(ftruncate(descriptor, 0), -1);
    close(descriptor);
    address.secret ^= 1;
    assert_int_equal(weft_handover_fetch(&address, WEFT_QUEUE_SEGMENT, &descriptor), EACCES);
}

static void discarding_zeroes_whole_pages_only(void **state) {
    (void)state;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *bytes = create(3 * page)->base;
    /* qemu-user reports success for this advice and ignores it. */
    bytes[0] = 1;
    if (madvise(bytes, page, MADV_REMOVE) == 0 && bytes[0] == 1) skip();
    memset(bytes, 1, 3 * page);
    left->node_ops->discard(left, bytes + 1, 3 * page - 2);
    assert_true(bytes[page - 1] == 1 && bytes[2 * page] == 1);
    assert_true(bytes[page] == 0 && bytes[2 * page - 1] == 0);
}

static int policy_at(void *memory) {
    int policy = -1;
    if (syscall(SYS_get_mempolicy, &policy, NULL, 0L, memory, (long)MPOL_F_ADDR) != 0) skip();
    return policy;
}

static void placed_pages_prefer_the_numa_node(void **state) {
    (void)state;
    void *base = create(MIB)->base;
    assert_int_equal(policy_at(base), MPOL_DEFAULT);
    left->node_ops->place(left, base, MIB);
    assert_int_equal(policy_at(base), MPOL_PREFERRED);
}

/* Only the left rank knows its NUMA node. */
static void each_queue_prefers_its_readers_numa_node(void **state) {
    (void)state;
    assert_int_equal(policy_at(weft_shm_peer(weft_shm_of(right), LEFT)->queue), MPOL_PREFERRED);
    assert_int_equal(policy_at(weft_shm_peer(weft_shm_of(left), RIGHT)->queue), MPOL_DEFAULT);
}

static void leave_on_fault(int number) { _exit(number); }

/* Returns the byte as a forked child reads it, or SIGSEGV. */
static int read_in_child(const char *byte) {
    int status;
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, leave_on_fault);
        _exit(*(const volatile char *)byte);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    return WEXITSTATUS(status);
}

static void a_child_gets_the_ranks_own_part_if_the_whole_is_too_much(void **state) {
    (void)state;
    enum { WHOLE = 32 * MIB };
    char *bytes = create(WHOLE)->base;
    memset(bytes, 1, WHOLE);
    left->node_ops->place(left, bytes + MIB + 1, 10);
    assert_int_equal(read_in_child(bytes), 1);
    assert_int_equal(read_in_child((char *)weft_shm_peer(weft_shm_of(left), RIGHT)->queue),
                     SIGSEGV);
    /* So many ranks that each one's share is a quarter of the segment. */
    weft_shm_of(left)->peer_count = (unsigned)(weft_pages_available() / 2 / (WHOLE / 4));
    assert_int_equal(read_in_child(bytes + MIB + 1), 1);
    assert_int_equal(read_in_child(bytes), SIGSEGV);
}

static void absurd_sizes_fail_cleanly(void **state) {
    (void)state;
    const size_t sizes[] = {1ULL << 46, SIZE_MAX / 2, SIZE_MAX};
    struct weft_segment *segment;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        assert_int_equal(left->node_ops->create(left, sizes[i], &segment), WEFT_ERR_NO_MEMORY);
        assert_contains(weft_error_detail(), "with swap, is");
    }
}

static weft_status create_under_limit(unsigned resource, rlim_t value) {
    struct rlimit before;
    struct weft_segment *segment;
    getrlimit(resource, &before);
    setrlimit(resource, &(struct rlimit){value, before.rlim_max});
    weft_status status = left->node_ops->create(left, MIB, &segment);
    setrlimit(resource, &before);
    return status;
}

static void limits_are_named(void **state) {
    (void)state;
    assert_int_equal(create_under_limit(RLIMIT_NOFILE, 3), WEFT_ERR_LIMIT);
    assert_contains(weft_error_detail(), "ulimit -n");
    assert_int_equal(create_under_limit(RLIMIT_FSIZE, MIB - 1), WEFT_ERR_LIMIT);
    assert_contains(weft_error_detail(), "ulimit -f");
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void the_lowest_cgroup_limit_counts(void **state) {
    (void)state;
    static const char *const made[] = {
        "job/step/memory.max",          "job/memory.max", "job/step", "job",
        "memory/memory.limit_in_bytes", "memory",         "member"};
    char folder[] = "/tmp/weft-cgroup-XXXXXX";
    assert_int_equal(chdir(mkdtemp(folder)), 0);
    assert_int_equal(mkdir("job", 0700) || mkdir("job/step", 0700) || mkdir("memory", 0700), 0);
    write_file("job/step/memory.max", "max\n");
    write_file("job/memory.max", "5000\n");
    write_file("memory/memory.limit_in_bytes", "7000\n");
    write_file("member", "0::/job/step\n");
    assert_int_equal(weft_pages_cgroup_limit("member", folder), 5000);
    write_file("member", "3:cpu:/job\n2:memory:/hidden/by/a/container\n0::/\n");
    assert_int_equal(weft_pages_cgroup_limit("member", folder), 7000);
    for (size_t i = 0; i < COUNT_OF(made); i++) remove(made[i]);
    assert_int_equal(weft_pages_cgroup_limit("member", folder), UINT64_MAX);
    assert_int_equal(chdir("/") || rmdir(folder), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PAIR_TEST(a_peer_shares_the_bytes_even_after_the_owner_lets_go),
        PAIR_TEST(a_segment_is_mapped_once_until_its_last_release),
        PAIR_TEST(sealing_frees_the_descriptor_and_ends_the_offer),
        PAIR_TEST(a_peer_needs_the_secret_and_cannot_shrink_a_segment),
        PAIR_TEST(each_queue_prefers_its_readers_numa_node),
        PAIR_TEST(discarding_zeroes_whole_pages_only),
        PAIR_TEST(placed_pages_prefer_the_numa_node),
        PAIR_TEST(a_child_gets_the_ranks_own_part_if_the_whole_is_too_much),
        PAIR_TEST(absurd_sizes_fail_cleanly),
        PAIR_TEST(limits_are_named),
        PAIR_TEST(the_lowest_cgroup_limit_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
