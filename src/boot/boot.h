/* Finding the other ranks: through PMI-1, PMIx or the caller's allgather, or alone. */
#ifndef WEFT_BOOT_BOOT_H
#define WEFT_BOOT_BOOT_H

#include "boot/request.h"
#include "weft/job.h"
#include "weft/process.h"

/* One way of reaching the other ranks. What it cannot do is null. */
struct weft_launcher {
    const char *name;

    /* For start-up. What a rank puts before a fence, any rank can get after it and until the next.
     * The caller frees what it gets. `overlap` may be null, and runs once this rank has arrived. */
    weft_status (*put)(unsigned round, const void *data, size_t bytes);
    weft_status (*fence)(void (*overlap)(void));
    weft_status (*get)(unsigned round, int rank, void **data, size_t *bytes);
    /* One bit for the whole job, which any ranks may raise before a fence. */
    weft_status (*raise_flag)(unsigned round);
    weft_status (*read_flag)(unsigned round, bool *is_raised);
    void (*forget_values)(void);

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
    bool spans_hosts; /* the launcher says so; false if it does not say */
};

extern struct weft_boot weft_boot __attribute__((visibility("hidden")));

/* `given` may be null. Fails under a launcher that Weft cannot talk to. */
weft_status weft_boot_open(const weft_bootstrap *given);

/* Says that an exchange has failed, so that the ranks may be out of step. */
void weft_boot_note_breakdown(void);

/* Tells the launcher that this rank has finished, unless an exchange with it has failed. */
void weft_boot_close(void);

/* In a forked child: forgets the launcher, which belongs to the parent. */
void weft_boot_disown(void);

/* Each fills weft_boot. */
weft_status weft_caller_open(const weft_bootstrap *bootstrap);
weft_status weft_pmi_open(void);
weft_status weft_pmix_open(void);

/* When a wait for the launcher that begins now has lasted too long, and the error for it. */
uint64_t weft_boot_deadline(void);
weft_status weft_boot_fail_late(void);

/* The error for a value that this version cannot have put. */
weft_status weft_boot_fail_garbled(void);

#endif
