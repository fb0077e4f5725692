/* How the parts of dispatch call each other. All with the engine held, unless noted. */
#ifndef WEFT_DISPATCH_INTERNAL_H
#define WEFT_DISPATCH_INTERNAL_H

#include "dispatch/peer.h"

#include <stdatomic.h>

/* frames.c: frames and their credits */

/* Room for `size` bytes of records, or null. A commit spends one of the lane's credits. */
void *weft_frame_reserve(struct weft_peer *peer, enum weft_lane lane, size_t size);
void weft_frame_commit(struct weft_peer *peer, size_t size, bool urgent);
bool weft_frame_has_credit(const struct weft_peer *peer, enum weft_lane lane);

/* Sends a frame of credits alone if enough are owed. False if that found no room. */
bool weft_credits_return(struct weft_peer *peer);

/* Whether a transport has said "no room" since the last call. Nothing signals new room. */
bool weft_frames_were_refused(void);

/* batch.c: small records that travel together between nodes */

bool weft_batch_wanted(struct weft_peer *peer, enum weft_lane lane, size_t space);
void *weft_batch_reserve(struct weft_peer *peer, enum weft_lane lane, size_t space, bool urgent);
void weft_batch_note_send(struct weft_peer *peer);

/* Each is false if the batch is still there. */
bool weft_batch_send(struct weft_peer *peer);
bool weft_batch_clear_lane(struct weft_peer *peer, enum weft_lane lane);
void weft_batch_discard(struct weft_peer *peer);

/* outbox.c: records, and senders that wait for room */

void *weft_record_reserve_in(struct weft_peer *peer, enum weft_lane lane, unsigned kind,
                             size_t size);
void weft_outbox_stall(struct weft_peer *peer);
bool weft_outbox_is_stalled(void);
bool weft_outbox_resume(void);
void weft_outbox_discard(struct weft_peer *peer);

/* inbox.c: received frames */

void weft_inbox_deliver(void *owner, int source, const void *frame, size_t size);
bool weft_inbox_retry(void);
void weft_inbox_discard(struct weft_peer *peer);

/* drain.c */

void weft_drain_start(void);
enum weft_verdict weft_marker_reached(int source);

/* active_*.c */

void weft_active_start(void);
void weft_active_close(void);
uint64_t weft_active_sent(void);

/* progress.c */

/* How often the program has polled. Helpers read it without the engine. */
extern _Atomic uint64_t weft_polls __attribute__((visibility("hidden")));

/* Threads of the program that sleep in weft_await. */
extern unsigned weft_sleepers __attribute__((visibility("hidden")));

void weft_progress_start(void);
void weft_progress_stop(void);
void weft_note_activity(void);

/* Has the next polls read the fabric every time. */
void weft_expect_fabric(void);

bool weft_run_deferred(void);

/* helper.c */

/* Makes sure that the helper looks again soon, should the program now go and compute. */
void weft_helper_watch(void);

/* Without the engine: has the fabric's helper sleep on it. False if there is none. */
bool weft_helper_cover_fabric(void);

#endif
