/* Bad input gets a clear error, changes no memory and leaves the window usable. */
#include "rma/cases.h"
#include "rma/fixture.h"

static const int64_t ones[4] = {-1, -1, -1, -1};

static void check_unharmed_and_usable(struct fixture *f) {
    sync_ranks(f);
    CHECK(is_zero(f->memory, f->bytes));
    sync_ranks(f);
    OK(weft_lock(f->window, f->next, WEFT_LOCK_EXCLUSIVE, 0));
    increment(f, f->next, 0);
    OK(weft_unlock(f->window, f->next));
    sync_ranks(f);
    CHECK_EQUAL(f->words[0], 1);
}

static void all_operations_fail(weft_window *w, int target, uint64_t place, weft_status status,
                                const char *words) {
    int64_t result = 5;
    weft_shape word = {1, weft_layout_of(WEFT_INT64)};
    weft_request *request = NULL;
    FAILS(weft_put(w, target, place, ones, WORD), status, words);
    FAILS(weft_get(w, target, place, &result, WORD), status, words);
    FAILS(weft_accumulate(w, target, place, ones, 1, WEFT_INT64, WEFT_SUM), status, words);
    FAILS(weft_get_accumulate(w, target, place, ones, &result, 1, WEFT_INT64, WEFT_SUM), status,
          words);
    FAILS(weft_fetch_and_op(w, target, place, ones, &result, WEFT_INT64, WEFT_SUM), status, words);
    FAILS(weft_compare_and_swap(w, target, place, &(int64_t){0}, ones, &result, WEFT_INT64), status,
          words);
    FAILS(weft_put_shaped(w, target, place, word, ones, word, &request), status, words);
    FAILS(weft_get_shaped(w, target, place, word, &result, word, &request), status, words);
    FAILS(weft_accumulate_shaped(w, target, place, word, ones, word, WEFT_SUM, &request), status,
          words);
    FAILS(weft_get_accumulate_shaped(w, target, place, word, ones, word, &result, word, WEFT_SUM,
                                     &request),
          status, words);
    FAILS(weft_put_signal(w, target, place, ones, WORD, 0, 1, WEFT_SUM), status, words);
    CHECK(result == 5 && !request);
}

static void name_wrong_ranks(struct fixture *f) {
    FAILS(weft_lock(f->window, -1, WEFT_LOCK_SHARED, 0), WEFT_ERR_RANK, "-1");
    FAILS(weft_unlock(f->window, 77), WEFT_ERR_RANK, "77");
    FAILS(weft_post(f->window, (int[]){0, 77}, 2, 0), WEFT_ERR_RANK, "77");
    FAILS(weft_start(f->window, (int[]){0, 77}, 2, 0), WEFT_ERR_RANK, "77");
    FAILS(weft_window_part(f->window, 77, NULL, NULL, NULL), WEFT_ERR_RANK, "77");
    OK(weft_window_set_name(f->window, "100%s ledger"));
    OK(weft_lock_all(f->window, 0));
    all_operations_fail(f->window, f->size, 0, WEFT_ERR_RANK, "100%s ledger");
    all_operations_fail(f->window, -3, 0, WEFT_ERR_RANK, "-3");
    FAILS(weft_flush(f->window, 77), WEFT_ERR_RANK, "77");
    FAILS(weft_flush_local(f->window, 77), WEFT_ERR_RANK, "77");
    OK(weft_unlock_all(f->window));
    check_unharmed_and_usable(f);
}

static void wrong_ranks(void) { for_each_kind(4 * WORD, name_wrong_ranks); }

static void reach_outside(struct fixture *f) {
    weft_window *w = f->window;
    weft_shape two = {2, weft_layout_of(WEFT_INT64)};
    weft_layout *layout;
    OK(weft_lock_all(w, 0));
    all_operations_fail(w, f->next, 3 * WORD + 1, WEFT_ERR_RANGE, "32");
    all_operations_fail(w, f->next, UINT64_MAX - 3, WEFT_ERR_RANGE, "32");
    FAILS(weft_put(w, f->next, 1, ones, SIZE_MAX), WEFT_ERR_RANGE, "");
    FAILS(weft_accumulate(w, f->next, 0, ones, SIZE_MAX / WORD + 2, WEFT_INT64, WEFT_SUM),
          WEFT_ERR_RANGE, "");
    FAILS(weft_put_signal(w, f->next, 0, ones, WORD, 4 * WORD, 1, WEFT_SUM), WEFT_ERR_RANGE, "");
    FAILS(weft_signal_wait(w, 4 * WORD, WEFT_EQUAL, 0, NULL), WEFT_ERR_RANGE, "");
    for (int64_t stride = -WORD; stride < 5 * (int64_t)WORD; stride += 5 * WORD) {
        OK(weft_layout_strided(2, 1, stride, two.layout, &layout));
        FAILS(weft_put_shaped(w, f->next, 0, (weft_shape){1, layout}, ones, two, NULL),
              WEFT_ERR_RANGE, "");
        OK(weft_layout_free(&layout));
        OK(weft_layout_resized(two.layout, 0, stride, &layout));
        FAILS(weft_accumulate_shaped(w, f->next, 0, (weft_shape){2, layout}, ones, two, WEFT_SUM,
                                     NULL),
              WEFT_ERR_RANGE, "");
        OK(weft_layout_free(&layout));
    }
    OK(weft_unlock_all(w));
    check_unharmed_and_usable(f);
}

static void ranges_outside_the_window(void) {
    for_two_kinds(4 * WORD, reach_outside);
    weft_window_options options = {.struct_size = sizeof options, .displacement_unit = 16};
    weft_window *window;
    void *memory;
    OK(weft_window_allocate(weft_world(), 64, &options, &memory, &window));
    OK(weft_lock_all(window, 0));
    all_operations_fail(window, 0, (uint64_t)1 << 60, WEFT_ERR_RANGE, "64");
    OK(weft_unlock_all(window));
    OK(weft_window_free(&window));
}

static void no_passive_epoch(struct fixture *f) {
    FAILS(weft_unlock(f->window, f->next), WEFT_ERR_EPOCH, "weft_unlock");
    FAILS(weft_unlock_all(f->window), WEFT_ERR_EPOCH, "weft_unlock_all");
    FAILS(weft_flush(f->window, f->next), WEFT_ERR_EPOCH, "weft_flush");
    FAILS(weft_flush_all(f->window), WEFT_ERR_EPOCH, "weft_flush_all");
    FAILS(weft_flush_local(f->window, f->next), WEFT_ERR_EPOCH, "weft_flush_local");
    FAILS(weft_flush_local_all(f->window), WEFT_ERR_EPOCH, "weft_flush_local_all");
}

static void no_epoch_may_begin(struct fixture *f) {
    FAILS(weft_lock(f->window, f->next, WEFT_LOCK_SHARED, 0), WEFT_ERR_EPOCH, "weft_lock");
    FAILS(weft_lock_all(f->window, 0), WEFT_ERR_EPOCH, "weft_lock_all");
    FAILS(weft_start(f->window, &f->next, 1, 0), WEFT_ERR_EPOCH, "weft_start");
    FAILS(weft_window_free(&f->window), WEFT_ERR_EPOCH, "weft_window_free");
}

static void misuse_locks(struct fixture *f) {
    weft_window *w = f->window;
    all_operations_fail(w, f->next, 0, WEFT_ERR_EPOCH, "epoch");
    no_passive_epoch(f);
    OK(weft_lock(w, f->next, WEFT_LOCK_SHARED, 0));
    no_epoch_may_begin(f);
    all_operations_fail(w, f->rank, 0, WEFT_ERR_EPOCH, "");
    FAILS(weft_fence(w, 0), WEFT_ERR_EPOCH, "weft_fence");
    FAILS(weft_flush(w, f->rank), WEFT_ERR_EPOCH, "weft_flush");
    FAILS(weft_unlock(w, f->rank), WEFT_ERR_EPOCH, "weft_unlock");
    FAILS(weft_unlock_all(w), WEFT_ERR_EPOCH, "weft_unlock_all");
    FAILS(weft_complete(w), WEFT_ERR_EPOCH, "weft_complete");
    OK(weft_unlock(w, f->next));
    all_operations_fail(w, f->next, 0, WEFT_ERR_EPOCH, "epoch");
    OK(weft_lock_all(w, 0));
    no_epoch_may_begin(f);
    FAILS(weft_fence(w, 0), WEFT_ERR_EPOCH, "weft_fence");
    FAILS(weft_unlock(w, f->next), WEFT_ERR_EPOCH, "weft_unlock");
    OK(weft_unlock_all(w));
    no_passive_epoch(f);
    check_unharmed_and_usable(f);
}

static void misused_locks(void) { for_two_kinds(WORD, misuse_locks); }

static void misuse_active_epochs(struct fixture *f) {
    weft_window *w = f->window;
    int64_t result;
    FAILS(weft_complete(w), WEFT_ERR_EPOCH, "weft_complete");
    FAILS(weft_post_wait(w), WEFT_ERR_EPOCH, "weft_post_wait");
    FAILS(weft_post_test(w, &(bool){0}), WEFT_ERR_EPOCH, "weft_post_test");
    OK(weft_post(w, &f->previous, 1, 0));
    FAILS(weft_post(w, &f->previous, 1, 0), WEFT_ERR_EPOCH, "weft_post");
    FAILS(weft_fence(w, 0), WEFT_ERR_EPOCH, "weft_fence");
    FAILS(weft_window_free(&f->window), WEFT_ERR_EPOCH, "weft_window_free");
    all_operations_fail(w, f->next, 0, WEFT_ERR_EPOCH, "epoch");
    OK(weft_start(w, &f->next, 1, 0));
    no_epoch_may_begin(f);
    no_passive_epoch(f);
    all_operations_fail(w, f->rank, 0, WEFT_ERR_EPOCH, "");
    OK(weft_complete(w));
    OK(weft_post_wait(w));

    OK(weft_fence(w, 0));
    OK(weft_get(w, f->next, 0, &result, WORD));
    no_epoch_may_begin(f);
    no_passive_epoch(f);
    FAILS(weft_fence(w, WEFT_NO_PRECEDE), WEFT_ERR_EPOCH, "weft_fence");
    OK(weft_fence(w, WEFT_NO_SUCCEED));
    all_operations_fail(w, f->next, 0, WEFT_ERR_EPOCH, "epoch");
    check_unharmed_and_usable(f);
}

static void misused_fences_and_posts(void) { for_two_kinds(WORD, misuse_active_epochs); }

static void mismatch(struct fixture *f) {
    weft_window *w = f->window;
    int64_t result[4];
    weft_shape one = {1, weft_layout_of(WEFT_INT64)};
    weft_shape two = {2, one.layout};
    weft_shape real = {1, weft_layout_of(WEFT_DOUBLE)};
    weft_layout *both;
    OK(weft_layout_struct(2, (size_t[]){1, 1}, (int64_t[]){0, WORD},
                          (const weft_layout *[]){one.layout, real.layout}, &both));
    weft_shape mixed = {1, both};
    OK(weft_lock_all(w, 0));
    FAILS(weft_accumulate(w, f->next, 0, ones, 1, WEFT_DOUBLE, WEFT_BIT_OR), WEFT_ERR_OPERATION,
          "WEFT_BIT_OR does not apply to WEFT_DOUBLE");
    FAILS(weft_fetch_and_op(w, f->next, 0, ones, result, WEFT_INT64, (weft_op)99),
          WEFT_ERR_OPERATION, "99");
    FAILS(weft_accumulate(w, f->next, 0, ones, 1, (weft_type)99, WEFT_SUM), WEFT_ERR_TYPE, "99");
    FAILS(weft_compare_and_swap(w, f->next, 0, ones, ones, result, WEFT_DOUBLE), WEFT_ERR_OPERATION,
          "WEFT_DOUBLE");
    FAILS(weft_put_signal(w, f->next, 0, ones, WORD, WORD, 1, WEFT_MAX), WEFT_ERR_OPERATION, "");
    FAILS(weft_put_shaped(w, f->next, 0, one, ones, two, NULL), WEFT_ERR_TYPE, "");
    FAILS(weft_get_shaped(w, f->next, 0, two, result, one, NULL), WEFT_ERR_TYPE, "");
    FAILS(weft_accumulate_shaped(w, f->next, 0, one, ones, two, WEFT_SUM, NULL), WEFT_ERR_TYPE, "");
    FAILS(weft_accumulate_shaped(w, f->next, 0, one, ones, real, WEFT_SUM, NULL), WEFT_ERR_TYPE,
          "");
    FAILS(weft_accumulate_shaped(w, f->next, 0, mixed, ones, mixed, WEFT_SUM, NULL), WEFT_ERR_TYPE,
          "one type");
    FAILS(weft_get_accumulate_shaped(w, f->next, 0, two, ones, two, result, one, WEFT_SUM, NULL),
          WEFT_ERR_TYPE, "");
    FAILS(weft_get_accumulate_shaped(w, f->next, 0, one, ones, one, result, real, WEFT_SUM, NULL),
          WEFT_ERR_TYPE, "");
    OK(weft_unlock_all(w));
    OK(weft_layout_free(&both));
    check_unharmed_and_usable(f);
}

static void types_and_operations_that_do_not_fit(void) { for_two_kinds(4 * WORD, mismatch); }

static void pass_bad_arguments(struct fixture *f) {
    weft_window *w = f->window;
    all_operations_fail(NULL, 0, 0, WEFT_ERR_ARGUMENT, "window");
    FAILS(weft_fence(NULL, 0), WEFT_ERR_ARGUMENT, "window");
    FAILS(weft_window_free(&(weft_window *){NULL}), WEFT_ERR_ARGUMENT, "window");
    FAILS(weft_lock(w, 0, (weft_lock_mode)7, 0), WEFT_ERR_ARGUMENT, "7");
    FAILS(weft_lock(w, 0, WEFT_LOCK_SHARED, WEFT_NO_PUT), WEFT_ERR_ARGUMENT, "flag");
    FAILS(weft_lock_all(w, 1024), WEFT_ERR_ARGUMENT, "flag");
    FAILS(weft_fence(w, WEFT_LOCK_NOW), WEFT_ERR_ARGUMENT, "flag");
    FAILS(weft_post(w, NULL, 1, 0), WEFT_ERR_ARGUMENT, "null");
    FAILS(weft_post(w, (int[]){0, 0}, 2, 0), WEFT_ERR_ARGUMENT, "twice");
    FAILS(weft_start(w, (int[]){0, 0}, 2, 0), WEFT_ERR_ARGUMENT, "twice");
    FAILS(weft_signal_wait(w, 0, (weft_comparison)9, 0, NULL), WEFT_ERR_ARGUMENT, "9");
    FAILS(weft_window_attach(w, f->memory, WORD), WEFT_ERR_KIND, "dynamic");
    FAILS(weft_window_detach(w, f->memory), WEFT_ERR_KIND, "dynamic");
    OK(weft_lock_all(w, 0));
    FAILS(weft_put(w, f->next, 0, NULL, WORD), WEFT_ERR_ARGUMENT, "null");
    FAILS(weft_get(w, f->next, 0, NULL, WORD), WEFT_ERR_ARGUMENT, "null");
    FAILS(weft_accumulate(w, f->next, 0, NULL, 1, WEFT_INT64, WEFT_SUM), WEFT_ERR_ARGUMENT, "null");
    FAILS(weft_fetch_and_op(w, f->next, 0, ones, NULL, WEFT_INT64, WEFT_SUM), WEFT_ERR_ARGUMENT,
          "null");
    FAILS(weft_compare_and_swap(w, f->next, 0, NULL, ones, &(int64_t){0}, WEFT_INT64),
          WEFT_ERR_ARGUMENT, "null");
    FAILS(weft_put_signal(w, f->next, 0, ones, WORD, WORD + 1, 1, WEFT_SUM), WEFT_ERR_ARGUMENT,
          "aligned");
    OK(weft_unlock_all(w));
    check_unharmed_and_usable(f);
}

static void bad_arguments(void) { for_two_kinds(4 * WORD, pass_bad_arguments); }

static void a_freed_window_is_recognised(void) {
    struct fixture f = fixture_open(ALLOCATED, WORD);
    weft_window *stale = f.window;
    fixture_close(&f);
    all_operations_fail(stale, 0, 0, WEFT_ERR_ARGUMENT, "freed");
    FAILS(weft_lock(stale, 0, WEFT_LOCK_SHARED, 0), WEFT_ERR_ARGUMENT, "freed");
    FAILS(weft_window_free(&stale), WEFT_ERR_ARGUMENT, "freed");
}

static bool handler_has_run;

static void use_a_window(const weft_am *message, void *window) {
    FAILS(weft_lock(window, message->source, WEFT_LOCK_SHARED, 0), WEFT_ERR_STATE, "handler");
    FAILS(weft_fence(window, 0), WEFT_ERR_STATE, "handler");
    handler_has_run = true;
}

static void handlers_cannot_open_epochs(void) {
    struct fixture f = fixture_open(CREATED, WORD);
    OK(weft_am_register(0, use_a_window, f.window, 0));
    OK(weft_am_send(f.next, 0, NULL, 0, NULL, 0));
    while (!handler_has_run) OK(weft_progress());
    check_unharmed_and_usable(&f);
    fixture_close(&f);
}

const struct rank_case misuse_cases[] = {
    CASE(wrong_ranks),
    CASE(ranges_outside_the_window),
    CASE(misused_locks),
    CASE(misused_fences_and_posts),
    CASE(types_and_operations_that_do_not_fit),
    CASE(bad_arguments),
    CASE(a_freed_window_is_recognised),
    CASE(handlers_cannot_open_epochs),
    {NULL, NULL},
};
