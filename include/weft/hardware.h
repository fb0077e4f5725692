/* Where this process runs in its machine. These calls work at any time and from any thread. */
#ifndef WEFT_HARDWARE_H
#define WEFT_HARDWARE_H

#include "common.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In the order in which most machines nest them. */
typedef enum weft_hardware_level {
    WEFT_HARDWARE_MACHINE,
    WEFT_HARDWARE_PACKAGE,
    WEFT_HARDWARE_DIE,
    WEFT_HARDWARE_NUMA_NODE,
    WEFT_HARDWARE_L3_CACHE,
    WEFT_HARDWARE_L2_CACHE,
    WEFT_HARDWARE_L1_CACHE,
    WEFT_HARDWARE_CORE,
    WEFT_HARDWARE_THREAD,
    WEFT_HARDWARE_LEVELS
} weft_hardware_level;

enum {
    WEFT_HARDWARE_SEVERAL = -1, /* the process may run in more than one instance of the level */
    WEFT_HARDWARE_ABSENT = -2   /* the machine has no such level */
};

/* hwloc's name for a level, such as "NUMANode". Null for a bad level. */
WEFT_API const char *weft_hardware_name(weft_hardware_level level);

/* The level for any of hwloc's spellings, such as "numa", "socket" or "l3". */
WEFT_API weft_status weft_hardware_find(const char *name, weft_hardware_level *level);

/* For each of the first `count` levels, the number of the one instance in which all threads of the
 * process are bound to run, or one of the two values above. Processes of a machine share an
 * instance if they get the same number. It examines the machine anew, which takes milliseconds. */
WEFT_API weft_status weft_hardware_locate(int *instances, size_t count);

#ifdef __cplusplus
}
#endif

#endif
