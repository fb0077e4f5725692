/* A path is the way to one peer over one rail. These are the decisions about it, with no I/O;
 * tests/spin/resend.pml models them.
 *
 * Nothing is sent again until its first try can no longer take effect, since a late put would
 * overwrite a later one. Two things prove that:
 *
 * - An answer on the same path to an ACK request that was posted afterwards. A provider keeps one
 *   connection to a peer, so the request has either followed the first try or replaced its
 *   connection.
 * - A fence: the peer has closed its endpoint on that rail and opened a new one. It is asked for
 *   over another rail, when only that one answers.
 *
 * Silence on all paths proves nothing, for the peer may be stopped. Time is counted in ticks, so
 * that a peer is not blamed for the time in which this rank did not poll. */
#ifndef WEFT_FABRIC_PATH_H
#define WEFT_FABRIC_PATH_H

#include "weft/common.h"

/* Frames and pieces are posted only on a path that is up. */
enum weft_path_state {
    WEFT_PATH_UP,
    WEFT_PATH_SUSPECT, /* its connection may have broken; an answer brings it up */
    WEFT_PATH_FENCING, /* given up; it is down once the fence is made and its posts are back */
    WEFT_PATH_DOWN     /* other paths carry its traffic; an answer brings it up */
};

struct weft_path {
    enum weft_path_state state;
    bool is_connected;  /* something has gone over it, at some time */
    bool was_refused;   /* the provider did not take the latest post */
    bool has_restarted; /* this rank has, as the latest remedy for its silence */
    bool has_failed;    /* a post has, since it was last up */
    bool is_jammed; /* its request has failed too, and the provider seems to keep the connection */
    unsigned sends; /* with the provider */
    unsigned pieces;

    /* Since the last tick */
    bool has_moved;
    bool was_answered;

    /* The latest ACK request. It is posted again, with the same number, until it is answered. */
    uint32_t request;
    uint32_t frames_before; /* how many frames had been posted when it was made */
    bool awaits_answer;
    bool must_post_request;

    unsigned stalled_ticks; /* in a row, that found work on it and no movement */
    unsigned silent_ticks;  /* since the request was made */
    unsigned outrun_ticks;  /* of those, in which another path was answered */
    unsigned misses;        /* answers that have passed a post which stands still */
    unsigned messages;      /* that a messenger has carried since the request was made */
    unsigned patience;      /* doublings, since a path that is only congested looks dead too */

    /* These counts wrap around. */
    uint16_t fences_asked; /* of the peer */
    uint16_t fences_got;   /* from the peer */
    uint16_t fences_owed;  /* to the peer */
    uint16_t fences_made;  /* for the peer */
};

/* What a tick needs to know beyond the path. */
struct weft_path_view {
    bool frames_stand_still; /* the peer's frames use this path, and none was acknowledged */
    bool another_is_silent;
    bool another_was_answered;
    bool none_works; /* of all the peer's paths */
    bool is_refused; /* on a path that the peer needs, so the timeout is running */
    bool can_fence;
    unsigned grace;         /* ticks that pass before a stall leads to a request */
    unsigned timeout;       /* WEFT_CONNECT_TIMEOUT, in ticks */
    uint32_t frames_posted; /* to the peer, so far */
};

/* What a tick asks of its caller, besides `must_post_request`. */
enum weft_path_verdict {
    WEFT_PATH_WAIT,
    WEFT_PATH_RESTART,  /* only closing this rank's endpoint will free the path */
    WEFT_PATH_MESSENGER /* one side may be holding on to a connection that is dead */
};

static inline bool weft_path_has_posts(const struct weft_path *path) {
    return path->sends + path->pieces > 0;
}

/* Whether what was posted on it before it broke can no longer take effect. */
static inline bool weft_path_is_settled(const struct weft_path *path) {
    return path->state == WEFT_PATH_UP || path->state == WEFT_PATH_DOWN;
}

/* Whether it holds up traffic, and a request on it has gone unanswered. */
bool weft_path_is_silent(const struct weft_path *path);

/* Whether it is up, and no request on it has gone unanswered. */
bool weft_path_works(const struct weft_path *path);

/* Makes a new request, whose answer shows whether the frames so far have arrived. */
void weft_path_ask(struct weft_path *path, uint32_t frames_posted);

/* For a sign that its connection has broken. */
void weft_path_suspect(struct weft_path *path, uint32_t frames_posted);

/* Returns false if this answers no request that is open. */
bool weft_path_answered(struct weft_path *path, uint32_t request);

/* Takes the peer's count of the fences that it has made. Returns true if the path went down. */
bool weft_path_fenced(struct weft_path *path, uint16_t fences);

/* Takes the peer's count of the fences that it wants. Returns whether one is yet to be made. */
bool weft_path_owe_fence(struct weft_path *path, uint16_t fences);

/* A messenger has reached the peer. Returns true if this rank's endpoint should be restarted. */
bool weft_path_messenger_arrived(struct weft_path *path);

/* For a peer with nothing outstanding, which leaves nothing to be sent again. */
void weft_path_rest(struct weft_path *path);

/* The caller has cleared `was_answered`, and calls weft_path_fenced afterwards. */
enum weft_path_verdict weft_path_tick(struct weft_path *path, const struct weft_path_view *view);

#endif
