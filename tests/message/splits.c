/* Large messages that both ranks of a node copy, also when the system fails either one's half. */
#include "message/cores.h"
#include "support/pattern.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* A contest's first trial falls within the rounds. */
enum { LARGE = 2200000, ROUNDS = 20 };

static bool fails;
static bool has_tried; /* to copy a message's data */
static bool can_attach;

static ssize_t copy_across(long call, pid_t pid, const struct iovec *local,
                           const struct iovec *remote) {
    bool is_probe = local->iov_len == sizeof(uint64_t);
    has_tried |= !is_probe;
    if (!is_probe && fails) {
        errno = EFAULT;
        return -1;
    }
    ssize_t copied = syscall(call, pid, local, 1, remote, 1, 0);
    can_attach |= copied > 0;
    return copied;
}

/* These two take the place of the C library's. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
__attribute__((visibility("default"))) ssize_t
process_vm_readv(pid_t pid, const struct iovec *local, unsigned long local_count,
                 const struct iovec *remote, unsigned long remote_count, unsigned long flags) {
    CHECK(local_count == 1 && remote_count == 1 && flags == 0);
    return copy_across(SYS_process_vm_readv, pid, local, remote);
}

__attribute__((visibility("default"))) ssize_t
process_vm_writev(pid_t pid, const struct iovec *local, unsigned long local_count,
                  const struct iovec *remote, unsigned long remote_count, unsigned long flags) {
    CHECK(local_count == 1 && remote_count == 1 && flags == 0);
    return copy_across(SYS_process_vm_writev, pid, local, remote);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* The sender is waiting whenever the receive begins. */
static void pass(size_t bytes, size_t room, int seed) {
    unsigned char *data = weft_rank() == 0 ? new_pattern(bytes, seed) : zeroed(room);
    if (weft_rank() == 0) {
        OK(weft_send(weft_world(), 1, 0, data, bytes));
    } else {
        OK(weft_probe(weft_world(), 0, 0, NULL, NULL, NULL));
        for (double end = weft_time() + 0.002; weft_time() < end;) sched_yield();
        weft_request_info info;
        CHECK_EQUAL(weft_receive(weft_world(), 0, 0, data, room, &info),
                    room < bytes ? WEFT_ERR_TRUNCATED : WEFT_OK);
        CHECK_EQUAL(info.bytes, room < bytes ? room : bytes);
        CHECK(has_pattern(data, info.bytes, seed) && data[info.bytes] == 0);
    }
    free(data);
}

static void pass_all(int failing_rank, long extra_room) {
    fails = weft_rank() == failing_rank;
    bool can_split = have_two_cores();
    for (int round = 1; round <= ROUNDS; round++) {
        size_t bytes = LARGE + 37 * (size_t)round;
        pass(bytes, bytes + (size_t)extra_room, round);
    }
    OK(weft_broadcast(weft_world(), 1, &can_attach, sizeof can_attach));
    CHECK_EQUAL(has_tried, can_attach && (can_split || weft_rank() == 1));
    CHECK_EQUAL(counter("frames_dropped"), 0);
}

static void whole(void) { pass_all(-1, 1000); }
static void truncated(void) { pass_all(-1, -1000); }
static void sender_fails(void) { pass_all(0, 0); }
static void receiver_fails(void) { pass_all(1, 0); }

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"whole", whole},
        {"truncated", truncated},
        {"sender_fails", sender_fails},
        {"receiver_fails", receiver_fails},
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}
