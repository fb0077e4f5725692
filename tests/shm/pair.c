#include "shm/pair.h"

struct weft_transport *left;
struct weft_transport *right;
struct weft_shm_address pair_addresses[2];

int open_pair(void **state) {
    (void)state;
    static const int ranks[] = {LEFT, RIGHT};
    return weft_shm_open(LEFT, JOB_SIZE, 0, &left, &pair_addresses[0]) ||
           weft_shm_open(RIGHT, JOB_SIZE, -1, &right, &pair_addresses[1]) ||
           weft_shm_connect(left, ranks, pair_addresses, 2) ||
           weft_shm_connect(right, ranks, pair_addresses, 2);
}

int close_pair(void **state) {
    (void)state;
    left->ops->close(left);
    if (right) right->ops->close(right);
    return 0;
}
