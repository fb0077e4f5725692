#include "harness.h"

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

struct harness_rank self;

static char errors[8192];
static int job_size;

void harness_require(bool holds, const char *text, const char *file, int line) {
    if (holds) return;
    fprintf(stderr, "rank %d: %s:%d: %s does not hold\n", self.rank, file, line, text);
    _exit(2);
}

void harness_poll(void) {
    if (!self.transport || !self.transport->ops->poll(self.transport))
        usleep(self.size > 8 ? 1000 : 20);
}

void harness_barrier(void) {
    int round = atomic_fetch_add(&self.shared->arrivals, 1) / self.size;
    while (atomic_load(&self.shared->arrivals) < (round + 1) * self.size) harness_poll();
}

void harness_send(int peer, const void *frame, size_t size) {
    void *room;
    while (!(room = self.transport->ops->reserve(self.transport, peer, size))) harness_poll();
    weft_copy(room, frame, size);
    self.transport->ops->commit(self.transport, peer, size, true);
}

unsigned harness_flood(int peer, size_t size) {
    const struct weft_transport_ops *ops = self.transport->ops;
    unsigned sent = 0;
    for (int refusals = 0; refusals < 200; refusals++) {
        for (; ops->reserve(self.transport, peer, size); sent++) {
            ops->commit(self.transport, peer, size, true);
            refusals = 0;
            REQUIRE(sent < 100000);
        }
        harness_poll();
    }
    return sent;
}

void harness_poll_until_flag(int value) {
    while (atomic_load(&self.shared->flag) < value) harness_poll();
}

void harness_idle_until_flag(int value) {
    while (atomic_load(&self.shared->flag) < value) usleep(2000);
}

void harness_shrink_sockets(void) {
    int bytes = 48 * 1024;
    for (int fd = STDERR_FILENO + 1; fd < 256; fd++) {
        setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &bytes, sizeof bytes);
    }
}

void harness_shorten_timeout(struct weft_fabric_config *config) {
    (void)config;
    weft_settings.connect_timeout = HARNESS_TIMEOUT_NS;
}

static void fail_on_loss(void *owner, int peer, const char *message) {
    (void)owner;
    fprintf(stderr, "rank %d lost peer %d: %s\n", self.rank, peer, message);
    _exit(1);
}

/* Every rank is a node of its own. */
static weft_status gather(enum weft_scope scope, weft_status mine, const void *data, size_t bytes,
                          const struct weft_rank_table **table) {
    enum { MOST_TABLES = 64 };
    static struct weft_rank_table *tables[MOST_TABLES];
    static int table_count;
    REQUIRE(bytes <= WEFT_LONGEST_RECORD && table_count < MOST_TABLES);
    struct weft_rank_failure failure = {0};
    weft_failure_record(&failure, self.rank, mine);
    self.shared->failures[self.rank] = failure;
    weft_copy(self.shared->records[self.rank], data, bytes);
    harness_barrier();
    int count = scope == WEFT_SCOPE_JOB ? job_size : 1;
    int first = self.rank - self.rank % count;
    struct weft_rank_record records[MOST_RANKS];
    for (int rank = 0; rank < count; rank++) {
        records[rank] = (struct weft_rank_record){rank, self.shared->records[first + rank]};
        weft_failure_keep_lowest(&failure, &self.shared->failures[first + rank]);
    }
    *table = tables[table_count++] = weft_rank_table_of(records, count, bytes);
    harness_barrier();
    return weft_failure_raise(&failure);
}

static weft_status agree(enum weft_scope scope, weft_status mine) {
    const struct weft_rank_table *table;
    return gather(scope, mine, NULL, 0, &table);
}

static int be_rank(const struct harness_job *job) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGSEGV, SIG_DFL); /* cmocka's handler would go on with the next test in this process */
    self.shared->pids[self.rank] = getpid();
    weft_log_set_rank(self.rank);
    job_size = job->jobs ? job->size / job->jobs : job->size;
    struct weft_fabric_config config = {.rank = self.rank % job_size,
                                        .ranks.size = job_size,
                                        .job_key =
                                            0x5eed5eed5eed5eed + (uint64_t)(self.rank / job_size),
                                        .one_machine = true,
                                        .host = "testhost",
                                        .ranks.gather = gather,
                                        .ranks.agree = agree};
    if (job->configure) job->configure(&config);
    if (weft_fabric_open(&config, &self.transport) != WEFT_OK) {
        fprintf(stderr, "%s\n", weft_error_detail());
        harness_barrier();
        return HARNESS_NOT_OPENED;
    }
    self.transport->deliver = job->deliver;
    self.transport->lose = job->lose ? job->lose : fail_on_loss;
    job->run();
    harness_barrier();
    if (self.transport) self.transport->ops->close(self.transport);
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

int harness_run(const struct harness_job *job) {
    struct harness_shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    FILE *log = tmpfile();
    REQUIRE(shared != MAP_FAILED && log);
    fflush(NULL);
    pid_t pids[MOST_RANKS];
    for (int rank = 0; rank < job->size; rank++) {
        pids[rank] = fork();
        REQUIRE(pids[rank] >= 0);
        if (pids[rank] > 0) continue;
        dup2(fileno(log), STDERR_FILENO);
        self = (struct harness_rank){.rank = rank, .size = job->size, .shared = shared};
        exit(be_rank(job));
    }
    int result = wait_for_ranks(pids, job->size);
    rewind(log);
    errors[fread(errors, 1, sizeof errors - 1, log)] = '\0';
    fputs(errors, stdout);
    fclose(log);
    munmap(shared, sizeof *shared);
    return result;
}

const char *harness_errors(void) { return errors; }

int harness_set_up(void **state) {
    (void)state;
    weft_status status = weft_settings_load();
    /* libfabric reads its presets once, so they are those for ranks without a progress thread. */
    bool has_progress_thread = weft_settings.helper;
    weft_settings.helper = false;
    if (!status) status = weft_libfabric_begin_setup(8);
    weft_settings.helper = has_progress_thread;
    if (status) {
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
