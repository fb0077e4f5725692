/* A rank's start-up, with the input as all that its launcher ever answers. */
#include "boot/boot.h"
#include "boot/node_value.h"
#include "fuzz.h"

#include <sys/socket.h>
#include <unistd.h>

enum { RANKS = 2, BYTES = 12, MOST_INPUT = 16384 };

static void talk(void) {
    if (weft_pmi_open() != WEFT_OK) return;
    const struct weft_launcher *launcher = weft_boot.launcher;
    void *value = NULL;
    size_t bytes;
    if (launcher->put(1, "rank's data", BYTES) == WEFT_OK && launcher->fence(NULL) == WEFT_OK &&
        launcher->get(1, 0, &value, &bytes) == WEFT_OK) {
        struct weft_rank_table *table = weft_rank_table_new(RANKS);
        struct weft_rank_failure failure = {0};
        char record[BYTES];
        if (weft_node_value_add(&table, &failure, weft_own_version(), value, bytes) == WEFT_OK)
            weft_rank_table_read(table, table->first_missing - 1, 0, record, sizeof record);
        free(table);
        launcher->read_flag(2, &(bool){false});
    }
    free(value);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int ends[2];
    char number[16];
    size = weft_min(size, MOST_INPUT);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    REQUIRE(write(ends[1], bytes, size) == (ssize_t)size && shutdown(ends[1], SHUT_WR) == 0);
    snprintf(number, sizeof number, "%d", ends[0]);
    setenv("PMI_FD", number, 1);
    setenv("PMI_SIZE", "2", 1);
    setenv("PMI_RANK", "1", 1);
    talk();
    close(ends[0]);
    close(ends[1]);
    return 0;
}
