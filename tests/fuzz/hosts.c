/* Hostfiles, host lists and Slurm's node lists. The first byte picks the form. */
#include "tools/weftrun/hosts.h"
#include "fuzz.h"

enum { RANKS = 7 };

static bool parse(struct input *input, struct hosts *hosts, struct problem *problem) {
    unsigned form = take_below(input, 3);
    if (form == 0)
        return hosts_parse_file(hosts, "hosts", (const char *)input->next, input->left, problem);
    char *names = take_text(input, '\n');
    char *counts = input->left > 0 ? take_text(input, '\n') : NULL;
    bool parsed = form == 1 ? hosts_parse_list(hosts, names, problem)
                            : hosts_parse_slurm(hosts, names, counts, problem);
    free(names);
    free(counts);
    return parsed;
}

static void check(const struct hosts *hosts) {
    REQUIRE(hosts->count > 0 && hosts->count <= MAX_HOSTS && hosts_total_slots(hosts) > 0);
    for (int i = 0; i < hosts->count; i++) {
        /* A name becomes an argument of ssh, and must not be taken for an option or a command. */
        const char *name = hosts->items[i].name;
        REQUIRE(name[0] != '\0' && name[0] != '-' && strlen(name) <= MAX_HOST_NAME);
        REQUIRE(!strpbrk(name, " \t\n;&|<>()$`'\"\\*?"));
    }
    for (int in_turn = 0; in_turn < 2; in_turn++) {
        int host_of_rank[RANKS];
        struct problem problem;
        if (!hosts_map_ranks(hosts, RANKS, in_turn, host_of_rank, &problem)) continue;
        for (int rank = 0; rank < RANKS; rank++)
            REQUIRE(host_of_rank[rank] >= 0 && host_of_rank[rank] < hosts->count);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct hosts hosts = {0};
    struct problem problem = {""};
    if (parse(&(struct input){bytes, size}, &hosts, &problem)) {
        check(&hosts);
    } else {
        REQUIRE(problem.text[0] != '\0');
    }
    hosts_free(&hosts);
    return 0;
}
