/* cmocka, with the headers that it needs first. */
#ifndef TESTS_DATA_UNIT_H
#define TESTS_DATA_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <string.h>
#include <weft.h>

#define assert_ok(call) assert_int_equal((call), WEFT_OK)
#define assert_fails(call, status, words)                                                          \
    do {                                                                                           \
        assert_int_equal((call), (status));                                                        \
        assert_non_null(strstr(weft_error_detail(), (words)));                                     \
    } while (0)

#endif
