/* Pending collectives advance while the program computes. Each rank in turn stays out of Weft until
 * the others, which need its data, tell it by a signal that they have their results. */
#include "support/pattern.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { COUNT = 1 << 19 }; /* more than the shared buffers and the queues hold */

static pthread_t program_thread;

static void add(const void *earlier, void *later, size_t count, void *only_on_program_thread) {
    if (only_on_program_thread) CHECK(pthread_equal(pthread_self(), program_thread));
    for (size_t i = 0; i < count; i++) ((int64_t *)later)[i] += ((const int64_t *)earlier)[i];
}

static sigset_t the_signal(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    return set;
}

static weft_collective sum_of(int64_t *data, size_t count) {
    for (size_t i = 0; i < count; i++) data[i] = (int64_t)i + weft_rank();
    return (weft_collective){.struct_size = sizeof(weft_collective),
                             .kind = WEFT_ALLREDUCE,
                             .input = data,
                             .input_blocks = {count, .layout = weft_layout_of(WEFT_INT64)},
                             .output = data};
}

static void check_sum(const int64_t *data, size_t count) {
    int64_t size = weft_size();
    for (size_t i = 0; i < count; i++) CHECK(data[i] == (int64_t)i * size + size * (size - 1) / 2);
}

static void sum_while_one_computes(int computer, size_t count, weft_combiner combine) {
    pid_t pid = getpid();
    OK(weft_broadcast(weft_world(), computer, &pid, sizeof pid));
    int64_t *data = zeroed(count * sizeof *data);
    weft_collective sum = sum_of(data, count);
    sum.combine = combine;
    sum.flags = WEFT_COMMUTES | WEFT_COMBINE_ANY_THREAD;
    weft_request *requests[2];
    OK(weft_barrier_start(weft_world(), &requests[0]));
    OK(weft_collective_start(weft_world(), &sum, &requests[1]));
    sigset_t set = the_signal();
    for (int heard = 1, number; weft_rank() == computer && heard < weft_size(); heard++)
        CHECK_EQUAL(sigwait(&set, &number), 0);
    OK(weft_wait_all(2, requests, NULL));
    if (weft_rank() != computer) CHECK_EQUAL(kill(pid, SIGRTMIN), 0);
    check_sum(data, count);
    free(data);
}

static void small_and_large_sums(void) {
    for (int computer = 0; computer < weft_size(); computer++) {
        sum_while_one_computes(computer, 1, NULL);
        sum_while_one_computes(computer, COUNT, computer % 2 ? add : NULL);
    }
}

static void a_combiner_stays_on_the_programs_thread(void) {
    int64_t *data = zeroed(COUNT * sizeof *data);
    weft_collective sum = sum_of(data, COUNT);
    sum.combine = add;
    sum.context = &program_thread;
    weft_request *request;
    program_thread = pthread_self();
    OK(weft_collective_start(weft_world(), &sum, &request));
    usleep(50000); /* gives the progress threads their chance */
    OK(weft_wait(&request, NULL));
    check_sum(data, COUNT);
    free(data);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"small_and_large_sums", small_and_large_sums},
        {"a_combiner_stays_on_the_programs_thread", a_combiner_stays_on_the_programs_thread},
        {NULL, NULL},
    };
    sigset_t set = the_signal();
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}
