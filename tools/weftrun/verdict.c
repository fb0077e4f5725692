#include "verdict.h"

#include "message.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

char *describe_wait_status(int status) {
    if (WIFEXITED(status)) return text_format("exited with status %d", WEXITSTATUS(status));
    int signal = WTERMSIG(status);
    const char *name = sigabbrev_np(signal);
    if (!name) return text_format("was killed by signal %d", signal);
    return text_format("was killed by signal %d (SIG%s, %s%s)", signal, name, strsignal(signal),
                       WCOREDUMP(status) ? ", core dumped" : "");
}

/* The first status stands. The first cause is the one that is told. */
static void decide(struct verdict *verdict, enum ending ending, int status, char *cause) {
    if (ending > verdict->ending) verdict->ending = ending;
    if (verdict->decided) {
        free(cause);
        return;
    }
    verdict->decided = true;
    verdict->status = status;
    verdict->cause = cause;
}

void verdict_fail(struct verdict *verdict, int status, char *cause) {
    /* A job that is leaving with status 0 has not succeeded if it is cut short. */
    if (verdict->ending == ENDING_IN_ORDER && verdict->status == 0) verdict->decided = false;
    decide(verdict, ENDING_BY_FORCE, status, cause);
}

static char *blame(struct culprit who, const char *what, const char *when) {
    return text_format("rank %d on %s %s%s", who.rank, who.host, what, when);
}

void verdict_job_exit(struct verdict *verdict, struct culprit who, int status) {
    char *what = text_format("ended the job with status %d", status);
    decide(verdict, ENDING_IN_ORDER, status, status ? blame(who, what, "") : NULL);
    free(what);
}

void verdict_abort(struct verdict *verdict, struct culprit who, int status) {
    if (verdict->ending == ENDING_IN_ORDER) return; /* it saw its peers leave */
    if (!verdict->decided) verdict->echo = ECHO_AS_ABORT;
    char *what = text_format("aborted the job with status %d", status);
    decide(verdict, ENDING_BY_FORCE, status, blame(who, what, ""));
    free(what);
}

/* A rank can lose its connection to a dead peer, and abort or exit, before the death is reported.
 * weftrun's own SIGKILL never gets here. */
static bool is_true_cause(const struct verdict *verdict, int status, bool after_stop) {
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (verdict->echo == NO_ECHO) return false;
    if (verdict->echo == ECHO_AS_ABORT) return !after_stop || (signal && signal != SIGTERM);
    /* The last two may just as well be the echo of that exit. */
    return signal == SIGKILL || (signal && !after_stop && signal != SIGABRT && signal != SIGPIPE);
}

bool verdict_ignores(int status, enum progress progress) {
    return progress == ABORTED || (status == 0 && progress != STARTED);
}

void verdict_rank_ended(struct verdict *verdict, struct culprit who, int status,
                        enum progress progress) {
    bool after_stop = status & ENDED_AFTER_STOP;
    status &= ~ENDED_AFTER_STOP;
    if (verdict_ignores(status, progress)) return;
    bool in_order = verdict->ending == ENDING_IN_ORDER;
    if (in_order && (!WIFSIGNALED(status) || verdict->status != 0)) return;
    /* Output may be lost with a rank that dies in a job exit, but the others can still leave. */
    if (in_order) verdict->decided = false;
    if (is_true_cause(verdict, status, after_stop)) {
        free(verdict->cause);
        *verdict = (struct verdict){0};
    }
    char *what = describe_wait_status(status);
    if (WIFSIGNALED(status)) {
        decide(verdict, in_order ? ENDING_IN_ORDER : ENDING_BY_FORCE, 128 + WTERMSIG(status),
               blame(who, what, ""));
    } else if (progress == STARTED) {
        if (!verdict->decided) verdict->echo = ECHO_AS_EXIT;
        decide(verdict, ENDING_BY_FORCE, status ? WEXITSTATUS(status) : STATUS_FAILED,
               blame(who, what, " without finalizing"));
    } else {
        /* After finalizing nobody waits for it, and the others may be writing their results. */
        decide(verdict, progress == FINALIZED ? ENDING_NONE : ENDING_BY_FORCE, WEXITSTATUS(status),
               blame(who, what, ""));
    }
    free(what);
}
