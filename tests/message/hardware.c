/* Which messages are copied on a network with RDMA hardware, by the counters. Over TCP it runs with
 * WEFT_STRICT_REGISTRATION, and with the eager limit that verbs has. */
#include "support/pattern.h"

#include <sys/mman.h>

enum { EAGER_LIMIT = 16384, HEADERS = 1024, GIVEN_THRESHOLD = 65536 };

/* From rank 0 to rank 1, out of read-only pages. */
static void send_and_count(size_t bytes, unsigned flags, bool is_direct) {
    unsigned char *data =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(data != MAP_FAILED);
    uint64_t sent = counter("fabric_bytes_sent"), got = counter("fabric_direct_bytes");
    if (weft_rank() == 0) {
        for (size_t i = 0; i < bytes; i++) data[i] = pattern_byte(i, (int)bytes);
        CHECK(mprotect(data, bytes, PROT_READ) == 0);
        weft_request *request;
        OK(weft_send_start(weft_world(), 1, 0, data, bytes, NULL, flags, &request));
        OK(weft_wait(&request, NULL));
        if (is_direct) CHECK(counter("fabric_bytes_sent") - sent < HEADERS);
    } else {
        OK(weft_receive(weft_world(), 0, 0, data, bytes, NULL));
        CHECK(has_pattern(data, bytes, (int)bytes));
        CHECK_EQUAL(counter("fabric_direct_bytes") - got, is_direct ? bytes : 0);
    }
    munmap(data, bytes);
}

static void nothing_above_the_eager_limit_is_copied(void) {
    static const size_t sizes[] = {EAGER_LIMIT + 1, 20000, 65536, 131071, 131072, 1 << 20};
    send_and_count(EAGER_LIMIT - HEADERS, 0, false);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        send_and_count(sizes[i], 0, true);
        send_and_count(sizes[i], WEFT_SEND_SYNCHRONOUS, true);
    }
}

static void a_given_threshold_decides(void) {
    send_and_count(GIVEN_THRESHOLD - 1, 0, false);
    send_and_count(GIVEN_THRESHOLD, 0, true);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"nothing_above_the_eager_limit_is_copied", nothing_above_the_eager_limit_is_copied},
        {"a_given_threshold_decides", a_given_threshold_decides},
        {NULL, NULL},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}
