/* Each rank puts its number into the next rank's window. */
#include <stdio.h>
#include <weft.h>

int main(void) {
    weft_window *window;
    int *inbox;
    if (weft_init(NULL) ||
        weft_window_allocate(weft_world(), sizeof *inbox, NULL, &inbox, &window)) {
        fprintf(stderr, "%s\n", weft_error_detail());
        return 1;
    }
    int rank = weft_rank();
    int next = (rank + 1) % weft_size();

    weft_lock(window, next, WEFT_LOCK_EXCLUSIVE, 0);
    weft_put(window, next, 0, &rank, sizeof rank);
    weft_unlock(window, next);

    weft_barrier(weft_world());
    printf("rank %d heard from rank %d\n", rank, *inbox);
    weft_window_free(&window);
    return weft_finalize() != WEFT_OK;
}
