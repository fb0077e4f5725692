/* exchange CASE: the exchanges of start-up alone, under any launcher. */
#include "boot/exchange.h"
#include "boot/boot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Long and unlike, so that a node's value takes several puts. */
enum { RECORD = 700 };

static void require(bool holds, const char *what) {
    if (holds) return;
    printf("rank %d: %s failed: %s\n", weft_boot.rank, what, weft_error_detail());
    exit(1);
}

static void fill(unsigned char record[RECORD], int rank) {
    for (int i = 0; i < RECORD; i++) record[i] = (unsigned char)((rank + 1) * i);
}

static weft_status fail_from(int rank) {
    return weft_boot.rank < rank ? WEFT_OK : weft_fail(WEFT_ERR_LIMIT, "it is too much");
}

static void report(const char *step, weft_status status) {
    printf("%s %s %s\n", step, weft_status_name(status), status ? weft_error_detail() : "");
}

static void gather_and_check(void) {
    unsigned char expected[RECORD], found[RECORD];
    const struct weft_rank_table *table;
    fill(expected, weft_boot.rank);
    require(!weft_exchange_gather(WEFT_SCOPE_JOB, WEFT_OK, expected, RECORD, &table), "a gather");
    for (int rank = 0; rank < weft_boot.size; rank++) {
        fill(expected, rank);
        weft_rank_table_read(table, rank, 0, found, RECORD);
        require(memcmp(found, expected, RECORD) == 0, "a record");
    }
}

/* Ranks on several nodes fail, and the job stays in step. */
static void meet_failures(void) {
    const struct weft_rank_table *table;
    report("agree", weft_exchange_agree(WEFT_SCOPE_JOB, fail_from(1)));
    report("last", weft_exchange_agree(WEFT_SCOPE_JOB, fail_from(weft_boot.size - 1)));
    report("gather", weft_exchange_gather(WEFT_SCOPE_JOB, fail_from(2), NULL, 0, &table));
    report("none", weft_exchange_agree(WEFT_SCOPE_JOB, WEFT_OK));
    gather_and_check();
}

int main(int argc, char **argv) {
    struct weft_node_view view;
    weft_status mine = weft_settings_load();
    require(argc == 2 && !weft_boot_open(NULL), "opening");
    require(!weft_exchange_start(&mine, NULL, &view) && !mine, "starting");
    gather_and_check();
    if (strcmp(argv[1], "failures") == 0) meet_failures();
    if (strcmp(argv[1], "absent") == 0 && weft_boot.rank > 0) {
        weft_settings.start_timeout = 100000000;
        report("absent", weft_exchange_agree(WEFT_SCOPE_JOB, WEFT_OK));
    }
    weft_exchange_finish();
    weft_exchange_free();
    weft_boot_close();
    return 0;
}
