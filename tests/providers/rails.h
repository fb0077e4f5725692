/* For tests that use a rail directly. */
#ifndef TESTS_PROVIDERS_RAILS_H
#define TESTS_PROVIDERS_RAILS_H

#include "fabric/rail.h"

/* Ends the process with a message unless the condition holds. */
#define REQUIRE(condition) require((condition), #condition, __FILE__, __LINE__)
void require(bool holds, const char *text, const char *file, int line);

/* Opens the best device that the settings allow, for a job of this size. Its address 0 is its own.
 */
void open_rail(struct weft_rail *rail, int ranks);

/* Reads or writes, as `kind` says, through the rail to its own memory, and waits for the end. */
void transfer(struct weft_rail *rail, uint64_t kind, struct iovec local, void *descriptor,
              struct weft_remote_memory remote);

struct named_case {
    const char *name;
    void (*run)(void);
};

/* Runs the cases named in argv, or all. The list ends with a null name. */
int run_cases(int argc, char **argv, const struct named_case *cases);

#endif
