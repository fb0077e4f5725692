/* Messages that go from rank to rank, by turns as a forwarded request and as its reply. */
#ifndef TESTS_AM_RELAY_H
#define TESTS_AM_RELAY_H

#include "dispatch/traffic.h"

enum { RELAY, FIRST_FREE_HANDLER };

void register_relay(unsigned flags);

/* Causes `hops` messages in all, each with a payload of that size. */
void start_relay(uint64_t hops, size_t payload_size);

/* How many of them have run on this rank since register_relay. */
size_t hops_here(void);

/* Collective. */
uint64_t sum_over_ranks(uint64_t mine);

#endif
