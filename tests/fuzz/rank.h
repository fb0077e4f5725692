/* Rank 0 of a job, in the middle of its work. Rank 1 is on its node, and the rest on another. */
#ifndef TESTS_FUZZ_RANK_H
#define TESTS_FUZZ_RANK_H

#include "dispatch/record.h"
#include "weft.h"

enum { RANKS = 4, REMOTE_RANK = 2 };

/* The windows, by their numbers. A part has PART bytes, and gets from REMOTE_RANK are under way. */
enum { ALLOCATED, CREATED, DYNAMIC, POSTED, SHARED, WINDOWS, PART = 512 };

/* The bits of `variant` vary the settings and the locks that the rank holds. */
void rank_start(unsigned variant);

/* The same rank with no epoch open. It goes on when a peer is lost. */
void rank_start_idle(void);

/* One more window. Its ranks from RANKS up all stand for the job's last. */
weft_window *rank_make_window(weft_window_kind kind, int size, size_t bytes, bool has_rdma);

/* Its first steps, after which the window lacks only weft_parts_adopt. With the worker's lock held.
 */
struct weft_rank_map *rank_map_of_size(int size);
weft_window *rank_start_window(weft_window_kind kind, struct weft_rank_map *map, size_t bytes,
                               bool has_rdma);

/* Fails if a frame changed memory outside the windows. */
void rank_stop(void);

/* Hands one record straight to its handler. The caller does not hold the worker's lock. */
enum weft_verdict rank_deliver(int source, unsigned kind, const void *data, size_t size);

void rank_register_handler(unsigned id);
void rank_post_receive(int source, int tag, size_t count, bool strided);
void rank_start_send(int target, size_t count, bool strided);
void rank_cancel(unsigned request);
void rank_start_collectives(void);

#endif
