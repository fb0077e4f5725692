/* Finding the other ranks: through PMI-1, PMIx or the caller's allgather, or alone. */
#ifndef WEFT_BOOT_BOOT_H
#define WEFT_BOOT_BOOT_H

#include "boot/request.h"
#include "weft/job.h"
#include "weft/process.h"

/* One way of reaching the other ranks. What it cannot do is null. */
struct weft_launcher {
    const char *name;
    weft_status (*allgather)(const void *mine, void *all, size_t bytes);
    /* Calls `meanwhile` about once a millisecond until all ranks have arrived. */
    weft_status (*barrier)(void (*meanwhile)(void));
    /* Says that rank `origin` ends the job in order. The launcher kills the ranks that stay. */
    void (*announce_exit)(int status, int origin);
    /* Has every rank killed. */
    void (*abort)(int status);
    /* Says that this rank's end, whenever it comes, is no failure. */
    void (*finalize)(void);
    /* In a forked child: lets go of what belongs to the parent. */
    void (*disown)(void);

    /* The rest may be called from several threads at once. These two give -1 for "not known". */
    int (*program_number)(void);
    int (*universe_size)(void);
    /* See request.h. Calls `meanwhile` about once a millisecond until the answer has come. */
    weft_status (*request)(const char *words, size_t bytes, void (*meanwhile)(void), bool *granted,
                           char answer[WEFT_ANSWER_SIZE]);
};

/* What weftrun says of the other jobs that it runs, or may come to. */
struct weft_family {
    char parent_port[WEFT_PORT_NAME_SIZE]; /* empty unless this job was spawned */
    bool has_several_hosts;
};

/* All zero under any other launcher. */
const struct weft_family *weft_boot_family(void);

struct weft_boot {
    int rank;
    int size;
    const struct weft_launcher *launcher;
};

extern struct weft_boot weft_boot __attribute__((visibility("hidden")));

/* `given` may be null. Fails under a launcher that Weft cannot talk to. */
weft_status weft_boot_open(const weft_bootstrap *given);

/* Gathers `bytes` from every rank, in rank order. Only during start-up. */
weft_status weft_boot_allgather(const void *mine, void *all, size_t bytes);

/* If any rank passes a failure, all return the status and the detail of the lowest such rank. */
weft_status weft_boot_agree(weft_status mine);

/* The same, and also an allgather. */
weft_status weft_boot_agree_and_gather(weft_status mine, const void *data, void *all, size_t bytes);

/* Tells the launcher that this rank has finished, unless an exchange with it has failed. */
void weft_boot_close(void);

/* In a forked child: forgets the launcher, which belongs to the parent. */
void weft_boot_disown(void);

/* Each fills weft_boot. */
weft_status weft_pmi_open(void);
weft_status weft_pmix_open(void);

/* When a wait for the launcher that begins now has lasted too long, and the error for it. */
uint64_t weft_boot_deadline(void);
weft_status weft_boot_fail_late(void);

#endif
