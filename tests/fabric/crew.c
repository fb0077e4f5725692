#include "crew.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/settings.h"
#include "fabric/provider.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct crew crew;

static char errors[8192];

void crew_require(bool holds, const char *text, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "rank %d: %s:%d: %s does not hold\n", crew.rank, file, line, text);
    _exit(2);
}

void crew_poll(void) {
    if (!crew.transport || !crew.transport->ops->poll(crew.transport)) usleep(20);
}

void crew_barrier(void) {
    int round = atomic_fetch_add(&crew.board->arrivals, 1) / crew.size;
    while (atomic_load(&crew.board->arrivals) < (round + 1) * crew.size) crew_poll();
}

void crew_send(int peer, const void *frame, size_t size) {
    void *room;
    while (!(room = crew.transport->ops->reserve(crew.transport, peer, size))) crew_poll();
    weft_copy(room, frame, size);
    crew.transport->ops->commit(crew.transport, peer, size, true);
}

static weft_status allgather(const void *mine, void *all, size_t bytes) {
    REQUIRE(bytes <= CREW_RECORD);
    memcpy(crew.board->records[crew.rank], mine, bytes);
    crew_barrier();
    for (size_t rank = 0; rank < (size_t)crew.size; rank++)
        memcpy((char *)all + rank * bytes, crew.board->records[rank], bytes);
    crew_barrier();
    return WEFT_OK;
}

static int be_rank(const struct crew_job *job) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGSEGV, SIG_DFL); /* cmocka's handler would go on with the next test in this process */
    crew.board->pids[crew.rank] = getpid();
    weft_log_set_rank(crew.rank);
    struct weft_fabric_config config = {.rank = crew.rank,
                                        .ranks.size = crew.size,
                                        .job_key = 0x5eed5eed5eed5eed,
                                        .one_machine = true,
                                        .host = "testhost",
                                        .ranks.allgather = allgather};
    if (job->configure) job->configure(&config);
    if (weft_fabric_open(&config, &crew.transport) != WEFT_OK) {
        fprintf(stderr, "%s\n", weft_error_detail());
        crew_barrier();
        return CREW_NOT_OPENED;
    }
    crew.transport->deliver = job->deliver;
    job->run();
    crew_barrier();
    if (crew.transport) crew.transport->ops->close(crew.transport);
    return 0;
}

static int wait_for_ranks(pid_t *pids, int size) {
    int result = 0;
    for (int left = size; left > 0; left--) {
        int status;
        pid_t ended = wait(&status);
        if (!result) result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        for (int rank = 0; rank < size; rank++) {
            if (pids[rank] == ended) pids[rank] = 0;
            if (pids[rank] && result) kill(pids[rank], SIGKILL);
        }
    }
    return result;
}

int crew_run(const struct crew_job *job) {
    struct crew_board *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    FILE *log = tmpfile();
    REQUIRE(board != MAP_FAILED && log);
    fflush(NULL);
    pid_t pids[CREW_MOST];
    for (int rank = 0; rank < job->size; rank++) {
        pids[rank] = fork();
        REQUIRE(pids[rank] >= 0);
        if (pids[rank] > 0) continue;
        dup2(fileno(log), STDERR_FILENO);
        crew = (struct crew){.rank = rank, .size = job->size, .board = board};
        exit(be_rank(job));
    }
    int result = wait_for_ranks(pids, job->size);
    rewind(log);
    errors[fread(errors, 1, sizeof errors - 1, log)] = '\0';
    fputs(errors, stdout);
    fclose(log);
    munmap(board, sizeof *board);
    return result;
}

const char *crew_errors(void) { return errors; }

int crew_set_up(void **state) {
    (void)state;
    if (weft_settings_load() || weft_libfabric_begin_setup(CREW_MOST)) {
        fprintf(stderr, "%s\n", weft_error_detail());
        return -1;
    }
    /* The first query makes libfabric look at the whole machine, and open its RDMA devices, which
     * a child cannot use. */
    if (access("/dev/infiniband", F_OK) != 0)
        weft_libfabric.freeinfo(weft_provider_query(&weft_providers[1], NULL, 0));
    weft_libfabric_end_setup();
    return 0;
}
