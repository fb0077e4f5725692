/* The threads of a rank pass a window's gate together. */
#include "lock/support.h"

#include <pthread.h>

enum { THREADS = 2, ROUNDS = 40 };

struct writer {
    const struct fixture *f;
    int first; /* of the two ranks that this thread alone locks */
};

static void *write_often(void *argument) {
    const struct writer *writer = argument;
    for (int round = 0; round < ROUNDS; round++)
        transfer(writer->f, writer->first, writer->first + 1);
    return NULL;
}

static void write_or_audit(struct fixture *f) {
    pthread_t threads[THREADS];
    struct writer writers[THREADS];
    for (int i = 0; f->rank % 2 && i < THREADS; i++) {
        writers[i] = (struct writer){f, 2 * i};
        CHECK(pthread_create(&threads[i], NULL, write_often, &writers[i]) == 0);
    }
    for (int i = 0; f->rank % 2 && i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
    for (int round = 0; f->rank % 2 == 0 && round < ROUNDS; round++) audit(f, round % f->size, 0);
    meet(f);
    CHECK_EQUAL(f->words[0], (f->rank % 2 ? 1 : -1) * ROUNDS * (f->size / 2));
}

static void threads_nest_locks_among_lock_alls(void) {
    for (int i = 0; i < 3; i++) for_two_kinds(WORD, write_or_audit);
}

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {CASE(threads_nest_locks_among_lock_alls),
                                             {NULL, NULL}};
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_MULTIPLE);
}
