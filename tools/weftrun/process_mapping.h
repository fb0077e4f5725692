/* The value of PMI's key PMI_process_mapping, which tells the ranks who shares a host. */
#ifndef WEFTRUN_PROCESS_MAPPING_H
#define WEFTRUN_PROCESS_MAPPING_H

#include <stddef.h>

/* "(vector,(0,2,4))": each block gives a first host, a number of hosts, and the ranks of each.
 * Readers start again at the first block while ranks are left. Hosts must be numbered in the order
 * of their first ranks. The caller frees the text; it is null if it would be longer than `longest`.
 */
char *process_mapping(const int *host_of_rank, int size, size_t longest);

#endif
