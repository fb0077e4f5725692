/* A hash table spread over all ranks. An insertion claims a slot with compare-and-swap, so no
 * rank ever locks another out. The program counts how often each key was added. */
#include <stdio.h>
#include <weft.h>

enum { SLOTS_PER_RANK = 256, KEYS_PER_RANK = 100 };

struct slot {
    uint64_t key; /* 0 while the slot is free */
    int64_t value;
};

struct place {
    int rank;
    uint64_t offset;
};

static weft_window *table;

static void check(weft_status status) {
    if (status == WEFT_OK) return;
    fprintf(stderr, "%s\n", weft_error_detail());
    weft_exit(1);
}

/* Probes from the key's hash on, to the slot that holds the key or else to a free one. With
 * `claim` it takes the free one. Returns whether the slot holds the key now. */
static bool find(uint64_t key, bool claim, struct place *place) {
    const uint64_t free_key = 0;
    uint64_t slots = (uint64_t)weft_size() * SLOTS_PER_RANK;
    for (uint64_t slot = key * 0x9e3779b97f4a7c15U >> 32;; slot++) {
        uint64_t found;
        place->rank = (int)(slot % slots / SLOTS_PER_RANK);
        place->offset = slot % SLOTS_PER_RANK * sizeof(struct slot);
        check(weft_compare_and_swap(table, place->rank, place->offset, &free_key,
                                    claim ? &key : &free_key, &found, WEFT_UINT64));
        check(weft_flush_local(table, place->rank));
        if (found == key || found == free_key) return found == key || claim;
    }
}

/* Adds `amount` to the key's value and returns the value before. */
static int64_t add(uint64_t key, int64_t amount) {
    struct place place;
    int64_t before = 0;
    if (!find(key, amount != 0, &place)) return 0;
    check(weft_fetch_and_op(table, place.rank, place.offset + offsetof(struct slot, value), &amount,
                            &before, WEFT_INT64, WEFT_SUM));
    check(weft_flush(table, place.rank));
    return before;
}

int main(void) {
    struct slot *slots;
    check(weft_init(NULL));
    check(weft_window_allocate(weft_world(), SLOTS_PER_RANK * sizeof *slots, NULL, &slots, &table));
    check(weft_lock_all(table, 0));

    /* Rank r adds the first (r + 1) * KEYS_PER_RANK keys, so the ranks race for most of them. */
    int keys = weft_size() * KEYS_PER_RANK;
    for (int i = 0; i < (weft_rank() + 1) * KEYS_PER_RANK; i++) add((uint64_t)i + 1, 1);
    check(weft_barrier(weft_world()));

    /* The last lookups are for keys that nobody added. */
    int wrong = 0;
    for (int i = weft_rank(); i < keys + KEYS_PER_RANK; i += weft_size())
        wrong += add((uint64_t)i + 1, 0) != weft_size() - i / KEYS_PER_RANK;
    check(weft_unlock_all(table));

    check(weft_allreduce(weft_world(), &wrong, &wrong, 1, WEFT_INT32, WEFT_SUM));
    if (weft_rank() == 0) printf("%d keys, %d wrong\n", keys, wrong);
    check(weft_window_free(&table));
    check(weft_finalize());
    return wrong != 0;
}
