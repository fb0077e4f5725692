/* Posts and completes between neighbours, through one byte of shared memory for each pair.
 *
 * An origin that finds the post there in time uses loads and stores, and completes there too. One
 * that does not asks for the post as a record, and its epoch then goes as with any other rank. So
 * no origin ever sleeps on the byte. With the worker's lock held. */
#ifndef WEFT_RMA_EPOCH_HANDSHAKE_H
#define WEFT_RMA_EPOCH_HANDSHAKE_H

#include "rma/access/channel.h"

/* The zeroed memory that the window's neighbours must share for this. */
size_t weft_handshakes_size(const weft_window *window);

/* The target's side. The first returns false if the post must go as a record. */
bool weft_handshake_post(weft_window *window, const struct weft_target *origin);
bool weft_handshake_has_completed(const weft_window *window, const struct weft_target *origin);

/* The origin's side, for a channel that needs a post. Starting takes it if it is there. Otherwise
 * the channel is undecided, until it has given the post as long as fragments of so many bytes would
 * cost, and has then taken or asked for it. */
void weft_handshake_start(struct weft_channel *channel);
void weft_handshake_decide(struct weft_channel *channel, size_t bytes);

/* For a channel that has taken the post. */
void weft_handshake_complete(struct weft_channel *channel);

#endif
