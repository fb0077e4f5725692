/* weft_finalize completes an epoch that was left open, and so reports what was refused in it. */
#include "support/ranks.h"

int main(void) {
    weft_window *window;
    int64_t word = 1;
    OK(weft_init(NULL));
    OK(weft_window_create_dynamic(weft_world(), NULL, &window));
    OK(weft_lock_all(window, 0));
    OK(weft_put(window, (weft_rank() + 1) % weft_size(), 4096, &word, sizeof word));
    FAILS(weft_finalize(), WEFT_ERR_RANGE, "not attached");
    CHECK(!weft_is_running());
    return 0;
}
