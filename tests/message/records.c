/* Checking the records that peers send. */
#include "support/unit.h"

#include "message/handles.h"

#include <stdlib.h>

static void decoders_refuse_records_that_do_not_add_up(void **state) {
    (void)state;
    struct {
        struct weft_rts rts;
        uint64_t data;
    } record = {.rts = {{.flags = WEFT_MESSAGE_INLINE}, .bytes = 8, .send = 1}};
    struct weft_incoming incoming;
    assert_true(weft_decode_rts(NULL, &record, sizeof record, &incoming));
    for (size_t size = 0; size < sizeof record; size++)
        assert_false(weft_decode_rts(NULL, &record, size, &incoming));
    assert_false(weft_decode_eager(NULL, &record, sizeof(struct weft_envelope) - 1, &incoming));
    assert_true(weft_decode_eager(NULL, &record, 32, &incoming));
    assert_int_equal(incoming.rts.bytes, 8);
    record.rts.envelope.flags = WEFT_MESSAGE_REGISTERED;
    assert_false(weft_decode_rts(NULL, &record, sizeof record.rts, &incoming));
    record.rts.envelope.flags = 0;
    assert_false(weft_decode_eager(NULL, &record, 32, &incoming));
    assert_false(weft_decode_rts(NULL, &record, sizeof record, &incoming));
    assert_true(weft_decode_rts(NULL, &record, sizeof record.rts, &incoming));
    record.rts.send = 0;
    assert_false(weft_decode_rts(NULL, &record, sizeof record.rts, &incoming));
}

static void a_handle_serves_only_its_peer_and_stage(void **state) {
    (void)state;
    struct weft_handles handles = {0};
    struct weft_transfer first = {.entry.key.peer = 2, .stage = WEFT_RECEIVE_STREAMING},
                         second = first;
    weft_handle_open(&handles, &first);
    assert_ptr_equal(weft_handle_find(&handles, first.handle, 2, WEFT_RECEIVE_STREAMING), &first);
    assert_null(weft_handle_find(&handles, first.handle, 3, WEFT_RECEIVE_STREAMING));
    assert_null(weft_handle_find(&handles, first.handle, 2, WEFT_SEND_ANNOUNCED));
    assert_null(weft_handle_find(&handles, UINT64_MAX, 2, WEFT_RECEIVE_STREAMING));
    weft_handle_close(&handles, &first);
    weft_handle_open(&handles, &second);
    assert_null(weft_handle_find(&handles, first.handle, 2, WEFT_RECEIVE_STREAMING));
    free(handles.slots);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decoders_refuse_records_that_do_not_add_up),
        cmocka_unit_test(a_handle_serves_only_its_peer_and_stage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
