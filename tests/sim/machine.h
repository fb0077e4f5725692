/* How the parts of the simulator call each other. */
#ifndef TESTS_SIM_MACHINE_H
#define TESTS_SIM_MACHINE_H

#include "sim.h"

/* scheduler.c */

void scheduler_seed(uint64_t seed);

/* Runs every rank to its end, and returns a digest of the order in which they ran. */
uint64_t scheduler_run(int size);
int scheduler_current(void);

/* Suspends the current rank until that time, or until scheduler_wake names an earlier one. */
void scheduler_sleep_until(uint64_t time);
void scheduler_wake(int rank, uint64_t time);

/* A point at which the current rank may lose its core. */
void scheduler_maybe_switch(void);

/* The same, for long enough that others finish whole epochs. */
void scheduler_maybe_stall(void);

/* transport.c */

void transports_open(void);
void transports_close(void);

/* Moves the faulty network on, and wakes the ranks for which it has work. */
void transports_advance(void);

/* Says so as often as the schedule's odds have it. */
bool transport_refuses(void);

/* registrations.c */

bool registration_open(struct weft_transport *transport, struct weft_memory memory,
                       struct weft_remote_memory *remote, struct weft_registration **made);
void registration_close(struct weft_transport *transport, struct weft_registration *registration);

/* The memory of a transfer that takes effect now. Fails the run where an adapter would refuse. */
void *registration_reach(int owner, struct weft_remote_memory remote, size_t bytes, bool writes);
void registrations_check_none_left(void);

/* segments.c */

weft_status segment_create(struct weft_transport *transport, size_t size,
                           struct weft_segment **made);
weft_status segment_attach(struct weft_transport *transport, int owner, uint64_t name,
                           struct weft_segment **found);
void segment_seal(struct weft_transport *transport, struct weft_segment *segment);
void segment_release(struct weft_transport *transport, struct weft_segment *shared);
void segment_place(struct weft_transport *transport, void *memory, size_t bytes);
void segment_discard(struct weft_transport *transport, void *memory, size_t bytes);
void segments_check_none_left(void);

#endif
