/* The text of a port's name. */
#include "support/unit.h"

#include "spmd/dynamic/port_name.h"

#include <stdio.h>
#include <string.h>

static struct weft_port_name example(const char *address, size_t count) {
    struct weft_port_name name = {{"a client's secre", "a server's secre"}, 77, .count = count};
    for (size_t i = 0; i < count; i++) {
        assert_true(weft_ip_parse(address, &name.addresses[i].ip));
        name.addresses[i].port = (uint16_t)(65535 - i);
    }
    return name;
}

static void a_name_survives_as_one_word(void **state) {
    (void)state;
    const char *const addresses[] = {"10.1.2.3", "fd00::7"};
    for (size_t i = 0; i < 2; i++) {
        struct weft_port_name name = example(addresses[i], WEFT_PORT_ADDRESSES), parsed;
        char text[WEFT_PORT_NAME_SIZE], line[WEFT_PORT_NAME_SIZE + 1];
        assert_true(weft_port_name_format(&name, text));
        assert_null(strpbrk(text, " \t\n=$'\"*?#"));
        snprintf(line, sizeof line, "%s\n", text);
        assert_int_equal(weft_port_name_parse(line, &parsed), WEFT_OK);
        assert_memory_equal(&parsed, &name, sizeof name);
    }
}

static void too_many_long_addresses_do_not_fit(void **state) {
    (void)state;
    struct weft_port_name name = example("fd00:1111:2222:3333:4444:5555:6666:7777", 4);
    char text[WEFT_PORT_NAME_SIZE];
    assert_false(weft_port_name_format(&name, text));
    name.count = 3;
    assert_true(weft_port_name_format(&name, text));
}

static void damaged_names_are_refused_without_their_secrets(void **state) {
    (void)state;
    struct weft_port_name name = example("10.1.2.3", 1), parsed;
    char text[WEFT_PORT_NAME_SIZE], damaged[2 * WEFT_PORT_NAME_SIZE];
    assert_true(weft_port_name_format(&name, text));
    for (int length = 0; length <= strchr(text, '+') + 1 - text; length++) {
        snprintf(damaged, sizeof damaged, "%.*s", length, text);
        assert_int_equal(weft_port_name_parse(damaged, &parsed), WEFT_ERR_PORT);
        assert_null(strstr(weft_error_detail(), "6120"));
    }
    const char *const endings[] = {",", "0", ",10.1.2+5", ",10.1.2.3+0",
                                   ",::+1,::+1,::+1,::+1,::+1,::+1,::+1,::+1"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        snprintf(damaged, sizeof damaged, "%s%s", text, endings[i]);
        assert_int_equal(weft_port_name_parse(damaged, &parsed), WEFT_ERR_PORT);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_survives_as_one_word),
        cmocka_unit_test(too_many_long_addresses_do_not_fit),
        cmocka_unit_test(damaged_names_are_refused_without_their_secrets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
