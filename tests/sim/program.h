/* The program that each simulated rank runs. */
#ifndef TESTS_SIM_PROGRAM_H
#define TESTS_SIM_PROGRAM_H

#include "sim.h"

#include <weft.h>

#define OK(call) require_ok((call), #call)
#define REQUIRE(condition) require((condition), #condition, __FILE__, __LINE__)

/* A rank writes to the parts of the next REACH ranks, each time into a mailbox of its own. */
enum { REACH = 4, MAILBOX_WORDS = 400 };

/* The words of each part. */
enum {
    COUNTER, /* read, incremented and written back under the exclusive lock */
    STAMP,   /* written blindly under the exclusive lock */
    SUM,     /* accumulated into */
    TICKET,  /* fetched and incremented */
    SIGNAL,
    MAILBOXES,
    PART_WORDS = MAILBOXES + REACH * MAILBOX_WORDS
};

/* One part of one window. `distance` picks this rank's mailbox there, and is -1 if it has none. */
struct place {
    weft_window *window;
    struct sim_part *part;
    int rank;
    int distance;
};

struct program {
    int rank;
    int size;
    weft_window *windows[SIM_WINDOWS];
};

extern struct program program;

/* rank.c */
void require_ok(weft_status status, const char *call);
void require(bool holds, const char *condition, const char *file, int line);

/* seams.c */

void interrupt_sums(void);

/* Spends time outside the library, while its helper serves. */
void compute(uint64_t nanoseconds);

/* steps.c */

struct place place_at(int window, int distance);

/* A letter is what one put leaves in a mailbox. */
struct letter {
    size_t words;
    size_t spacing;
    int64_t text[MAILBOX_WORDS];
};

void write_letter(struct letter *letter, size_t spacing);
uint64_t mailbox_at(struct place place);
void put_letter(struct place place, struct letter *letter);
void check_delivered(struct place place, const struct letter *letter);
void add_burst(struct place place);

/* One passive epoch of a random kind. Lock-all and nested locks can deadlock if mixed. */
void passive_step(bool nests_locks);

/* order.c */

/* Random operations on this rank's mailbox, inside an epoch. Local flushes are the only ones. */
void start_overlapping_operations(struct place place, bool may_flush);

/* Once they are complete: what each fetched, and the mailbox, are as program order has it. */
void check_overlapping_results(void);
void check_overlapping_memory(struct place place);

/* attachments.c */
void attachment_phase(void);

/* phases.c */
void register_handlers(void);
void run_phases(void);

#endif
