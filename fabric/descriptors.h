/* The provider's descriptors. libfabric does not give them out, but its epoll instance lists them.
 */
#ifndef WEFT_FABRIC_DESCRIPTORS_H
#define WEFT_FABRIC_DESCRIPTORS_H

/* Each acts on a descriptor, and if it is an epoll instance, on all that it waits for. They ignore
 * -1. */

/* libfabric opens them without O_CLOEXEC, so a program that the process runs would hold a rank's
 * port and connections open after its end. */
void weft_descriptors_close_on_exec(int fd);

/* Shuts the TCP sockets down. They stay open, for the provider to close. */
void weft_descriptors_shut_down(int fd);

#endif
