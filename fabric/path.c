#include "fabric/path.h"

#include "base/bytes.h"

enum {
    MOST_MISSES = 3, /* more than one, since the end of a broken connection may be read late */
    TICKS_BETWEEN_REQUESTS = 16,
    TICKS_TO_RECONNECT = 4,
    TICKS_TO_GIVE_UP = 3,
    /* A first connection may be slow just because all ranks are making theirs. */
    TICKS_TO_CONNECT = 8,
    MOST_MESSAGES = 2,
    MOST_DOUBLINGS = 8
};

static bool is_later(uint16_t count, uint16_t than) { return (int16_t)(count - than) > 0; }

/* The first tick may come straight after the post. */
static bool is_stalled(const struct weft_path *path, unsigned grace) {
    return path->stalled_ticks > 1 + grace;
}

bool weft_path_is_silent(const struct weft_path *path) {
    if (path->state == WEFT_PATH_FENCING) return true;
    bool holds_up =
        path->state == WEFT_PATH_SUSPECT || (path->state == WEFT_PATH_UP && is_stalled(path, 0));
    return holds_up && path->awaits_answer && path->silent_ticks > 0;
}

bool weft_path_works(const struct weft_path *path) {
    return path->state == WEFT_PATH_UP && !(path->awaits_answer && path->silent_ticks > 0);
}

void weft_path_ask(struct weft_path *path, uint32_t frames_posted) {
    if (++path->request == 0) path->request = 1;
    path->frames_before = frames_posted;
    path->awaits_answer = path->must_post_request = true;
    path->is_jammed = false;
    path->silent_ticks = path->outrun_ticks = path->messages = 0;
}

/* Nothing has been posted on a suspect path since its request, so that one still serves. */
void weft_path_suspect(struct weft_path *path, uint32_t frames_posted) {
    if (path->state != WEFT_PATH_UP) return;
    path->state = WEFT_PATH_SUSPECT;
    weft_path_ask(path, frames_posted);
}

bool weft_path_answered(struct weft_path *path, uint32_t request) {
    if (!path->awaits_answer || request != path->request) return false;
    path->awaits_answer = path->must_post_request = false;
    path->was_answered = true;
    path->has_restarted = false;
    if (path->state != WEFT_PATH_FENCING) path->state = WEFT_PATH_UP;
    if (weft_path_has_posts(path) && !path->has_moved && is_stalled(path, 0)) path->misses++;
    return true;
}

bool weft_path_fenced(struct weft_path *path, uint16_t fences) {
    if (is_later(fences, path->fences_got)) path->fences_got = fences;
    if (path->state != WEFT_PATH_FENCING || path->fences_got != path->fences_asked ||
        weft_path_has_posts(path))
        return false;
    path->state = WEFT_PATH_DOWN;
    path->has_failed = path->awaits_answer = path->must_post_request = false;
    return true;
}

bool weft_path_owe_fence(struct weft_path *path, uint16_t fences) {
    if (is_later(fences, path->fences_owed)) path->fences_owed = fences;
    return path->fences_owed != path->fences_made;
}

static void double_patience(struct weft_path *path) {
    path->patience += path->patience < MOST_DOUBLINGS;
}

/* The peer runs and can be reached, and its answers have not ended the old connection. Either side
 * may be the one that holds on to it, so they restart in turn. */
bool weft_path_messenger_arrived(struct weft_path *path) {
    if (!path->awaits_answer || ++path->messages % MOST_MESSAGES != 0) return false;
    if (!path->was_refused) {
        double_patience(path);
        path->silent_ticks = 0;
    }
    path->has_restarted = !path->has_restarted || !path->was_refused;
    path->fences_asked += !path->has_restarted;
    return path->has_restarted;
}

void weft_path_rest(struct weft_path *path) {
    if (path->state == WEFT_PATH_SUSPECT) path->state = WEFT_PATH_UP;
    path->has_failed = path->awaits_answer = path->must_post_request = path->was_refused = false;
    path->stalled_ticks = path->misses = 0;
}

static void count_stall(struct weft_path *path, const struct weft_path_view *view) {
    bool posts_stand_still = weft_path_has_posts(path) && !path->has_moved;
    bool stalls =
        posts_stand_still || view->frames_stand_still || (path->was_refused && !path->has_moved);
    path->stalled_ticks = stalls ? path->stalled_ticks + 1 : 0;
    if (!posts_stand_still) path->misses = 0;
    path->has_moved = false;
}

/* Requests to a silent peer grow rarer. They never end, since they are what makes a connection that
 * only the other side has dropped fail here too. Behind a send that is stuck they would pile up. */
static bool should_repeat_request(const struct weft_path *path) {
    return path->was_refused || weft_is_power_of_two(path->silent_ticks) ||
           (path->sends == 0 && path->silent_ticks % TICKS_BETWEEN_REQUESTS == 0);
}

static void keep_asking(struct weft_path *path, const struct weft_path_view *view) {
    if (path->state == WEFT_PATH_UP && !is_stalled(path, view->grace) && !view->another_is_silent) {
        /* A request that a gap has led to may be answered yet. */
        if (path->silent_ticks++ > 0) path->awaits_answer = path->must_post_request = false;
    } else if (!path->awaits_answer) {
        weft_path_ask(path, view->frames_posted);
    } else {
        path->silent_ticks++;
        path->must_post_request |= should_repeat_request(path);
    }
}

static void give_up_if_outrun(struct weft_path *path, const struct weft_path_view *view) {
    if (path->state == WEFT_PATH_FENCING || !weft_path_is_silent(path)) return;
    path->outrun_ticks += view->another_was_answered;
    if (path->outrun_ticks < (unsigned)TICKS_TO_GIVE_UP << path->patience) return;
    if (path->is_connected && !view->can_fence) return;
    path->state = WEFT_PATH_FENCING;
    path->fences_asked += path->is_connected;
    double_patience(path);
}

/* On a busy host a messenger may overtake a first connection that is only slow, and the restart
 * that follows would add to the load. */
static unsigned ticks_before_messenger(const struct weft_path *path,
                                       const struct weft_path_view *view) {
    return path->is_connected ? 1 : view->timeout / 2;
}

static enum weft_path_verdict break_silence(const struct weft_path *path,
                                            const struct weft_path_view *view) {
    if (path->state == WEFT_PATH_SUSPECT && path->was_refused)
        return path->silent_ticks > 1 && path->stalled_ticks > ticks_before_messenger(path, view)
                   ? WEFT_PATH_MESSENGER
                   : WEFT_PATH_WAIT;
    /* After an error, a provider may go on using a connection that can carry nothing. */
    if (path->has_failed && path->silent_ticks == TICKS_TO_RECONNECT) return WEFT_PATH_RESTART;
    if (path->is_jammed && path->silent_ticks > TICKS_TO_RECONNECT) return WEFT_PATH_RESTART;
    return path->silent_ticks >> path->patience > view->timeout ? WEFT_PATH_MESSENGER
                                                                : WEFT_PATH_WAIT;
}

/* A path that holds nothing up may have a dead connection too, perhaps from a time when its link
 * was down. Ending that disturbs other peers, so it is left until the path is needed. */
static bool is_last_resort(const struct weft_path *path, const struct weft_path_view *view) {
    if (!view->none_works || !path->awaits_answer) return false;
    if (path->state == WEFT_PATH_FENCING || path->state == WEFT_PATH_DOWN)
        return path->silent_ticks > TICKS_TO_RECONNECT;
    return view->is_refused && path->is_connected &&
           path->silent_ticks > weft_max(view->timeout / 4, TICKS_TO_RECONNECT);
}

enum weft_path_verdict weft_path_tick(struct weft_path *path, const struct weft_path_view *view) {
    count_stall(path, view);
    /* A provider that refuses for so long has most likely lost the connection. */
    if (path->was_refused &&
        is_stalled(path, view->grace + (path->is_connected ? 0 : TICKS_TO_CONNECT)))
        weft_path_suspect(path, view->frames_posted);
    keep_asking(path, view);
    give_up_if_outrun(path, view);
    if (weft_path_has_posts(path) &&
        (path->state == WEFT_PATH_FENCING || path->misses >= MOST_MISSES))
        return WEFT_PATH_RESTART;
    if (!view->can_fence) return WEFT_PATH_WAIT;
    if (is_last_resort(path, view)) return WEFT_PATH_MESSENGER;
    return weft_path_is_silent(path) ? break_silence(path, view) : WEFT_PATH_WAIT;
}
