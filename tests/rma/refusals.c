/* Failures that only another rank can see: unattached addresses and failed creations. */
#include "rma/cases.h"
#include "rma/fixture.h"

#include <stdlib.h>

enum { LARGE = 200000 };
enum epoch { UNLOCK, FLUSH, FENCE, COMPLETE, EPOCHS };

static void overlapping_attachments(void) {
    struct fixture f = fixture_open(DYNAMIC, 8 * WORD);
    OK(weft_window_detach(f.window, f.memory));
    FAILS(weft_window_detach(f.window, f.memory), WEFT_ERR_ATTACH, "weft_window_detach");
    OK(weft_window_attach(f.window, &f.words[2], 3 * WORD));
    const size_t ranges[][2] = {{2, 3}, {0, 3}, {4, 2}, {3, 1}, {0, 8}};
    for (size_t i = 0; i < 5; i++)
        FAILS(weft_window_attach(f.window, &f.words[ranges[i][0]], ranges[i][1] * WORD),
              WEFT_ERR_ATTACH, "overlap");
    FAILS(weft_window_detach(f.window, &f.words[3]), WEFT_ERR_ATTACH, "weft_window_detach");
    OK(weft_window_attach(f.window, &f.words[0], 2 * WORD));
    OK(weft_window_attach(f.window, &f.words[5], 3 * WORD));
    meet(&f);
    OK(weft_lock_all(f.window, 0));
    for (size_t i = 0; i < 8; i++) increment(&f, f.next, i);
    OK(weft_unlock_all(f.window));
    meet(&f);
    for (size_t i = 0; i < 8; i++) CHECK_EQUAL(f.words[i], 1);
    fixture_close(&f);
}

static void begin(struct fixture *f, enum epoch epoch) {
    if (epoch <= FLUSH) OK(weft_lock(f->window, f->next, WEFT_LOCK_EXCLUSIVE, 0));
    if (epoch == FENCE) OK(weft_fence(f->window, 0));
    if (epoch == COMPLETE) OK(weft_post(f->window, &f->previous, 1, 0));
    if (epoch == COMPLETE) OK(weft_start(f->window, &f->next, 1, 0));
}

static weft_status end(struct fixture *f, enum epoch epoch) {
    if (epoch == UNLOCK) return weft_unlock(f->window, f->next);
    if (epoch == FENCE) return weft_fence(f->window, WEFT_NO_SUCCEED);
    weft_status status = epoch == FLUSH ? weft_flush(f->window, f->next) : weft_complete(f->window);
    OK(epoch == FLUSH ? weft_unlock(f->window, f->next) : weft_post_wait(f->window));
    return status;
}

/* Only the first LARGE bytes are attached. */
static weft_status stray(struct fixture *f, int way, const char *data) {
    static char result[LARGE];
    uint64_t outside = byte_at(f, f->next, LARGE + 64);
    uint64_t edge = byte_at(f, f->next, LARGE - WORD);
    if (way == 0) return weft_put(f->window, f->next, outside, data, WORD);
    if (way == 1) return weft_get(f->window, f->next, 8, result, WORD);
    if (way == 2) return weft_put(f->window, f->next, edge, data, 2 * WORD);
    if (way == 3) return weft_accumulate(f->window, f->next, edge, data, 2, WEFT_INT64, WEFT_SUM);
    if (way == 4)
        return weft_fetch_and_op(f->window, f->next, outside, data, result, WEFT_INT64, WEFT_SUM);
    if (way == 5) return weft_get(f->window, f->next, outside, result, LARGE);
    return weft_put(f->window, f->next, outside, data, LARGE);
}

static void unattached_addresses(void) {
    struct fixture f = fixture_open(DYNAMIC, 3 * LARGE);
    char *data = new_pattern(LARGE, 0);
    OK(weft_window_detach(f.window, f.memory));
    OK(weft_window_attach(f.window, f.memory, LARGE));
    for (int trial = 0; trial < 7 * EPOCHS; trial++) {
        enum epoch epoch = (enum epoch)(trial % EPOCHS);
        meet(&f);
        begin(&f, epoch);
        weft_status at_once = stray(&f, trial / EPOCHS, data);
        if (at_once != WEFT_OK) FAILS(at_once, WEFT_ERR_RANGE, "attached");
        increment(&f, f.next, 0);
        if (at_once == WEFT_OK)
            FAILS(end(&f, epoch), WEFT_ERR_RANGE, "attached");
        else
            OK(end(&f, epoch));
    }
    meet(&f);
    CHECK_EQUAL(f.words[0], 7 * EPOCHS);
    CHECK(is_zero(f.memory + WORD, f.bytes - WORD));
    free(data);
    fixture_close(&f);
}

static void a_request_reports_an_unattached_address(void) {
    struct fixture f = fixture_open(DYNAMIC, WORD);
    weft_shape word = {WORD, NULL};
    weft_request *request;
    int64_t result;
    OK(weft_lock_all(f.window, 0));
    OK(weft_get_shaped(f.window, f.next, word_at(&f, f.next, 1), word, &result, word, &request));
    FAILS(weft_wait(&request, NULL), WEFT_ERR_RANGE, "not attached");
    CHECK_EQUAL(get_word(&f, f.next, 0), 0);
    OK(weft_unlock_all(f.window));
    fixture_close(&f);
}

static void a_failed_creation_fails_everywhere(void) {
    bool is_odd_one = weft_rank() == 1;
    weft_window_options options = {.struct_size = sizeof options, .flags = is_odd_one ? 64 : 0};
    weft_window *window = NULL;
    int64_t word;
    void *memory;
    FAILS(weft_window_allocate(weft_world(), is_odd_one ? (size_t)1 << 60 : WORD, NULL, &memory,
                               &window),
          WEFT_ERR_NO_MEMORY, "115292150460");
    FAILS(weft_window_create(weft_world(), is_odd_one ? NULL : &word, WORD, NULL, &window),
          WEFT_ERR_ARGUMENT, "rank 1");
    FAILS(weft_window_create_dynamic(weft_world(), &options, &window), WEFT_ERR_ARGUMENT, "rank 1");
    FAILS(weft_window_allocate(weft_world(), WORD, NULL, is_odd_one ? NULL : &memory, &window),
          WEFT_ERR_ARGUMENT, "rank 1");
    FAILS(is_odd_one ? weft_window_create_dynamic(weft_world(), NULL, &window)
                     : weft_window_create(weft_world(), &word, WORD, NULL, &window),
          WEFT_ERR_MISMATCH, "");
    if (weft_node_count() > 1)
        FAILS(weft_window_allocate_shared(weft_world(), WORD, NULL, &memory, &window),
              WEFT_ERR_ARGUMENT, "node");
    CHECK(!window);
    OK(weft_window_create(weft_world(), &word, WORD, NULL, &window));
    OK(weft_window_free(&window));
}

const struct rank_case refusal_cases[] = {
    CASE(overlapping_attachments),
    CASE(unattached_addresses),
    CASE(a_request_reports_an_unattached_address),
    CASE(a_failed_creation_fails_everywhere),
    {NULL, NULL},
};
