/* The target's work: applying a fragment and answering it. */
#ifndef WEFT_RMA_ACCESS_SERVE_H
#define WEFT_RMA_ACCESS_SERVE_H

#include "rma/window/window.h"

/* A received fragment whose operations have been checked. */
struct weft_arrival {
    struct weft_endpoint *source;
    struct weft_fragment_header header;
    const void *operations;
    size_t size;
    size_t fetched_bytes;
};

/* Applies the operations, and answers DONE if asked to. */
void weft_serve(weft_window *window, const struct weft_arrival *arrival);

/* Any other answer. */
void weft_serve_answer(const weft_window *window, const struct weft_arrival *arrival,
                       enum weft_answer answer, uint32_t turn);

/* For a window that is being freed. */
void weft_forget_refused_groups(weft_window *window);

#endif
