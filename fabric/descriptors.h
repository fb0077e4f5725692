/* Keeping the provider's descriptors from the programs that the process runs. libfabric opens them
 * without O_CLOEXEC, so a child would hold a rank's port and connections open after its end. */
#ifndef WEFT_FABRIC_DESCRIPTORS_H
#define WEFT_FABRIC_DESCRIPTORS_H

/* Marks a descriptor, and if it is an epoll instance, all that it waits for. Ignores -1. */
void weft_descriptors_close_on_exec(int fd);

#endif
