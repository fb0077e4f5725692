/* weft/settings.h, before start-up, while Weft runs and after it. */
#include "support/ranks.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static int64_t number_of(const char *name) {
    int64_t number = -99;
    OK(weft_setting_read_number(name, &number));
    return number;
}

static bool reads(const char *name, const char *expected) {
    char text[WEFT_SETTING_TEXT_SIZE];
    OK(weft_setting_read(name, text, sizeof text));
    return strcmp(text, expected) == 0;
}

static void describing(void) {
    size_t count = 0;
    weft_setting_info info = {.struct_size = sizeof info};
    for (const char *name; (name = weft_setting_name(count)); count++) {
        OK(weft_setting_describe(name, &info));
        CHECK(info.group && info.help && !info.choices == (info.kind != WEFT_SETTING_CHOICE));
        CHECK(getenv(name) || reads(name, info.default_value));
    }
    CHECK(count > 30);
    OK(weft_setting_describe("WEFT_SHM_DIRECT", &info));
    CHECK(info.kind == WEFT_SETTING_BOOL && info.must_agree && info.is_writable);
    CHECK(strcmp(info.group, "Shared memory") == 0);
    FAILS(weft_setting_describe("WEFT_HELPER", &(weft_setting_info){0}), WEFT_ERR_ARGUMENT,
          "struct_size");
}

static void mistakes(void) {
    char small[3];
    int64_t number;
    FAILS(weft_setting_write("WEFT_HELPR", "no"), WEFT_ERR_ARGUMENT, "did you mean WEFT_HELPER");
    FAILS(weft_setting_write(NULL, "no"), WEFT_ERR_ARGUMENT, "null");
    FAILS(weft_setting_read("WEFT_HELPER", small, sizeof small), WEFT_ERR_TRUNCATED, "needs 4");
    FAILS(weft_setting_read_number("WEFT_PROVIDER", &number), WEFT_ERR_ARGUMENT, "not a number");
    FAILS(weft_setting_write_number("WEFT_NETWORK_DEPTH", 256), WEFT_ERR_SETTING, "1 to 255");
    FAILS(weft_setting_write_number("WEFT_SPIN_TIME", INT64_MIN), WEFT_ERR_SETTING, "a time");
    FAILS(weft_setting_write_number("WEFT_HELPER", 2), WEFT_ERR_SETTING, "yes or no");
    FAILS(weft_setting_write_number("WEFT_LOG_LEVEL", 9), WEFT_ERR_SETTING, "or debug");
    CHECK_EQUAL(number_of("WEFT_NETWORK_DEPTH"), 32);
    setenv("WEFT_EXIT_SYNC", "perhaps", 1);
    FAILS(weft_setting_read_number("WEFT_EXIT_SYNC", &number), WEFT_ERR_SETTING, "perhaps");
    unsetenv("WEFT_EXIT_SYNC");
}

static void write_some(void) {
    setenv("WEFT_SPIN_TIME", "3ms", 1);
    setenv("WEFT_HELPER_DELAY", "2ms", 1);
    setenv("WEFT_FRAGMENT_SIZE", "1K", 1);
    CHECK_EQUAL(number_of("WEFT_SPIN_TIME"), 3000000);
    OK(weft_setting_write_number("WEFT_SPIN_TIME", 1234));
    OK(weft_setting_write("WEFT_FRAGMENT_SIZE", ""));
    OK(weft_setting_write("WEFT_INTERFACE", " lo "));
    OK(weft_setting_write_number("WEFT_DEBUG_RANK", 1));
    OK(weft_setting_write_number("WEFT_DEBUG_RANK", -1));
    OK(weft_setting_write_number("WEFT_LOCK_GATE", 0));
    OK(weft_setting_write_number("WEFT_THREAD_LEVEL", WEFT_THREAD_SERIALIZED));
}

static void check_written(void) {
    CHECK_EQUAL(number_of("WEFT_SPIN_TIME"), 1234);
    CHECK_EQUAL(number_of("WEFT_FRAGMENT_SIZE"), 65536);
    CHECK_EQUAL(number_of("WEFT_DEBUG_RANK"), -1);
    CHECK(reads("WEFT_HELPER_DELAY", "2ms") && reads("WEFT_INTERFACE", "lo"));
    CHECK(reads("WEFT_LOCK_GATE", "no") && reads("WEFT_THREAD_LEVEL", "serialized"));
}

static void *keep_reading(void *done) {
    do {
        CHECK(reads("WEFT_INTERFACE", "lo"));
    } while (!atomic_load((atomic_bool *)done));
    return NULL;
}

int main(void) {
    describing();
    mistakes();
    write_some();
    check_written();

    atomic_bool done = false;
    pthread_t reader;
    CHECK(pthread_create(&reader, NULL, keep_reading, &done) == 0);
    OK(weft_init(
        &(weft_init_options){.struct_size = sizeof(weft_init_options), .network_depth = 7}));
    atomic_store(&done, true);
    pthread_join(reader, NULL);

    CHECK_EQUAL(weft_provided_thread_level(), WEFT_THREAD_SERIALIZED);
    CHECK_EQUAL(number_of("WEFT_NETWORK_DEPTH"), 7);
    FAILS(weft_setting_write("WEFT_SPIN_TIME", "1s"), WEFT_ERR_STATE, "once Weft has started");
    OK(weft_finalize());
    setenv("WEFT_HELPER_DELAY", "5ms", 1);
    check_written();
    return 0;
}
