/* The values that Weft gives to those of libfabric's variables that the user has not set. */
#ifndef WEFT_FABRIC_PRESETS_H
#define WEFT_FABRIC_PRESETS_H

#include <stdbool.h>
#include <stddef.h>

/* FI_PROVIDER on a host that has no RDMA device. */
#define WEFT_WITHOUT_VERBS "^verbs"

/* Puts them into the environment, with FI_UNIVERSE_SIZE unless that is 0. Pairs of calls may nest,
 * and the outermost decides. */
void weft_presets_add(size_t universe);
void weft_presets_remove(void);

/* The job's size, or as much of it as the host's devices allow. Call it with the presets added. */
size_t weft_presets_universe(size_t job_size);

/* Whether the user has set the variables of libfabric's own registration cache. */
bool weft_presets_user_controls_cache(void);

#endif
