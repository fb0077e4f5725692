/* Queues found by key. */
#include "support/unit.h"

#include "base/queues.h"

#include <stdlib.h>

static void queues_keep_order_through_growth_and_removal(void **state) {
    (void)state;
    enum { KEYS = 1000, EACH = 4 };
    struct weft_queues queues = {0};
    static struct weft_entry entries[EACH][KEYS];
    for (int turn = 0; turn < EACH; turn++) {
        for (int key = 0; key < KEYS; key++) {
            entries[turn][key].key = (struct weft_key){4, key / 10, key % 10};
            weft_queues_append(&queues, &entries[turn][key]);
        }
    }
    assert_int_equal(queues.keys, KEYS);
    for (int key = 0; key < KEYS; key++) weft_queues_remove(&queues, &entries[key % EACH][key]);
    for (int turn = 0; turn < EACH; turn++) {
        for (int key = 0; key < KEYS; key++) {
            if (turn == key % EACH) continue;
            assert_ptr_equal(weft_queues_front(&queues, &entries[0][key].key), &entries[turn][key]);
            weft_queues_remove(&queues, &entries[turn][key]);
        }
    }
    assert_int_equal(queues.keys, 0);
    weft_queues_clear(&queues);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queues_keep_order_through_growth_and_removal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
