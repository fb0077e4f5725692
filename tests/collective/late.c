/* For reports.sh: late FILE WORDS RANK... The listed ranks stay out of a barrier until the job's
 * output, which goes to FILE, has these words. Rank 0 prints a line first, and does not flush it.
 */
#include "support/ranks.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 6 };

static bool file_has(const char *path, const char *words) {
    static char text[1 << 20];
    FILE *file = fopen(path, "r");
    if (!file) return false;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return strstr(text, words) != NULL;
}

/* Again and again, since an early report also names ranks that are merely slow. */
static void ask_for_reports(const pid_t *pids) {
    for (int rank = 0; rank < RANKS; rank++)
        if (rank != weft_rank()) kill(pids[rank], SIGUSR1);
    usleep(50000);
}

int main(int argc, char **argv) {
    OK(weft_init(NULL));
    CHECK_EQUAL(weft_size(), RANKS);
    pid_t pid = getpid(), pids[RANKS];
    OK(weft_allgather(weft_world(), &pid, pids, sizeof pid));
    if (weft_rank() == 0) {
        setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
        puts("before the barrier");
    }
    for (int i = 3; i < argc; i++)
        while (strtol(argv[i], NULL, 10) == weft_rank() && !file_has(argv[1], argv[2]))
            ask_for_reports(pids);
    OK(weft_barrier(weft_world()));
    OK(weft_finalize());
    return 0;
}
