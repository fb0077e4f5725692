/* Saying what a wait on a window is for. Each completes "waiting for ...". */
#ifndef WEFT_RMA_REPORT_H
#define WEFT_RMA_REPORT_H

#include "rma/window/window.h"

/* The context is the channel. */
void weft_describe_channel(void *context, char *text, size_t size);

void weft_describe_lock(const weft_window *window, const struct weft_target *target, bool exclusive,
                        char *text, size_t size);

/* Says only who is inside the gate and who waits at it. */
void weft_describe_gate(const weft_window *window, const struct weft_gate *gate, char *text,
                        size_t size);

/* The context is the window. */
void weft_describe_exposure(void *context, char *text, size_t size);

/* Reports the state of this rank's lock for a remote origin that has waited long. */
enum weft_verdict weft_inquiry_received(struct weft_endpoint *source, const void *data,
                                        size_t size);

#endif
