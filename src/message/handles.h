/* Handles: the numbers by which a peer's records name one of this rank's transfers. */
#ifndef WEFT_MESSAGE_HANDLES_H
#define WEFT_MESSAGE_HANDLES_H

#include "message/transfer.h"

void weft_handle_open(struct weft_transfer *transfer);
void weft_handle_close(struct weft_transfer *transfer);

/* Null unless the handle is open, for a transfer with that peer and in that stage. */
struct weft_transfer *weft_handle_find(uint64_t handle, int peer, enum weft_stage stage);

void weft_handles_stop(void);

#endif
