/* Each rank puts its number into its neighbour's window. */
#include <stdio.h>
#include <stdlib.h>
#include <weft.h>

static void must(weft_status status) {
    if (status == WEFT_OK) return;
    fprintf(stderr, "%s\n", weft_error_detail());
    exit(1);
}

int main(void) {
    must(weft_init(NULL));
    int rank = weft_rank(), next = (rank + 1) % weft_size(), *mine = NULL;
    weft_window *window = NULL;
    must(weft_window_allocate(weft_world(), sizeof *mine, NULL, &mine, &window));
    must(weft_fence(window, 0));
    must(weft_put(window, next, 0, &rank, sizeof rank));
    must(weft_fence(window, WEFT_NO_SUCCEED));
    if (rank == 0) printf("Weft: rank 0 follows rank %d\n", *mine);
    must(weft_window_free(&window));
    must(weft_finalize());
    return 0;
}
