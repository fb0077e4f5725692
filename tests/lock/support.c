#include "lock/support.h"

#include <time.h>

void sleep_ms(int milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left) != 0) continue;
}

void lock_now(const struct fixture *f, int rank) {
    OK(weft_lock(f->window, rank, WEFT_LOCK_EXCLUSIVE, WEFT_LOCK_NOW));
}

void transfer(const struct fixture *f, int from, int to) {
    OK(weft_lock(f->window, from > to ? from : to, WEFT_LOCK_EXCLUSIVE, 0));
    OK(weft_lock(f->window, from > to ? to : from, WEFT_LOCK_EXCLUSIVE, 0));
    put_word(f, from, 0, get_word(f, from, 0) - 1);
    put_word(f, to, 0, get_word(f, to, 0) + 1);
    OK(weft_unlock(f->window, from));
    OK(weft_unlock(f->window, to));
}

void audit(const struct fixture *f, int first, unsigned flags) {
    int64_t sum = 0;
    OK(weft_lock_all(f->window, flags));
    for (int i = 0; i < f->size; i++) sum += get_word(f, (first + i) % f->size, 0);
    OK(weft_unlock_all(f->window));
    CHECK_EQUAL(sum, 0);
}
