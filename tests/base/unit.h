/* cmocka with the headers that it needs first, and a check of the error detail. */
#ifndef TESTS_BASE_UNIT_H
#define TESTS_BASE_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline void assert_contains(const char *text, const char *words) {
    if (!strstr(text, words)) fail_msg("\"%s\" lacks \"%s\"", text, words);
}

#endif
