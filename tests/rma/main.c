#include "rma/cases.h"

enum { MOST_CASES = 128 };

int main(int argc, char **argv) {
    const struct rank_case *const lists[] = {
        transfer_cases, layout_cases, atomic_cases,  interrupted_cases, epoch_cases, lock_cases,
        callback_cases, misuse_cases, refusal_cases, window_cases,      order_cases};
    static struct rank_case cases[MOST_CASES + 1];
    size_t count = 0;
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        for (const struct rank_case *one = lists[i]; one->name; one++) {
            CHECK(count < MOST_CASES);
            cases[count++] = *one;
        }
    }
    weft_window *window;
    void *memory;
    FAILS(weft_window_allocate(NULL, 8, NULL, &memory, &window), WEFT_ERR_STATE, "weft_init");
    FAILS(weft_put(NULL, 0, 0, "", 1), WEFT_ERR_STATE, "weft_init");
    run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
    FAILS(weft_lock(NULL, 0, WEFT_LOCK_SHARED, 0), WEFT_ERR_STATE, "finalize");
    return 0;
}
