#include "message/pairing.h"

#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "request/composite.h"

/* The tags between WEFT_ANY_TAG and these are left to the rest of the front end. */
enum { ANNOUNCEMENT_TAG = -1024, FIRST_PARTITION_TAG = -1025, MOST_PARTITIONS = 1 << 28 };

/* All lists and trees here are guarded by weft_mpi_lock. */
struct weft_mpi_lease {
    LIST_ENTRY(weft_mpi_lease) link;
    long first_tag;
    long count;
};

static LIST_HEAD(, weft_mpi_lease) leases;

static const struct weft_mpi_lease *lease_within(long first_tag, long count) {
    const struct weft_mpi_lease *lease;
    LIST_FOREACH(lease, &leases, link) {
        if (lease->first_tag > first_tag - count && first_tag > lease->first_tag - lease->count)
            break;
    }
    return lease;
}

/* Tags are handed out in a circle, so that one comes back only long after its last message. */
static bool find_tags(struct weft_mpi_lease *lease) {
    static long next = FIRST_PARTITION_TAG;
    static bool has_wrapped;
    for (int wraps = 0; wraps < 2;) {
        if (next - lease->count < INT_MIN) {
            next = FIRST_PARTITION_TAG;
            has_wrapped = true;
            wraps++;
        }
        const struct weft_mpi_lease *other = has_wrapped ? lease_within(next, lease->count) : NULL;
        lease->first_tag = next;
        next = other ? other->first_tag - other->count : next - lease->count;
        if (!other) return true;
    }
    return false;
}

static int take_lease(int64_t count, struct weft_mpi_lease **lease) {
    if (count > MOST_PARTITIONS)
        return weft_mpi_error(MPI_ERR_ARG, "a send can have at most %d partitions",
                              MOST_PARTITIONS);
    struct weft_mpi_lease *made = malloc(sizeof *made);
    if (!made) return weft_mpi_no_memory();
    made->count = count;
    weft_mpi_lock();
    bool has_tags = find_tags(made);
    if (has_tags) LIST_INSERT_HEAD(&leases, made, link);
    weft_mpi_unlock();
    if (has_tags) {
        *lease = made;
        return MPI_SUCCESS;
    }
    free(made);
    return weft_mpi_error(MPI_ERR_OTHER, "the process's sends have too many partitions");
}

void weft_mpi_lease_return(struct weft_mpi_lease *lease) {
    if (!lease) return;
    weft_mpi_lock();
    LIST_REMOVE(lease, link);
    weft_mpi_unlock();
    free(lease);
}

static void on_announced(const weft_request_info *info, void *copy) {
    (void)info;
    free(copy);
}

int weft_mpi_announce(const struct weft_mpi_comm *comm, int rank,
                      struct weft_mpi_announcement *announcement, struct weft_mpi_lease **lease) {
    int code = take_lease(announcement->partitions, lease);
    if (code) return code;
    announcement->first_tag = (int)(*lease)->first_tag;
    struct weft_mpi_announcement *copy = malloc(sizeof *copy);
    if (!copy) return weft_mpi_no_memory();
    *copy = *announcement;
    weft_request *request;
    code = weft_mpi_code(weft_send_start(comm->team, comm->peer_offset + rank, ANNOUNCEMENT_TAG,
                                         copy, sizeof *copy, NULL, 0, &request));
    if (code)
        free(copy);
    else
        weft_mpi_when_done(request, on_announced, copy);
    return code;
}

/* A receive that waits for its announcement, or an announcement that came before its receive. */
struct half {
    struct half *next;                         /* of the same tag */
    struct half *last;                         /* kept by the first of a tag */
    struct weft_mpi_announcement announcement; /* of a receive, only the tag */
    weft_mpi_paired *callback;
    void *context;
};

/* A rank of a communicator. While any receive waits, one announcement at a time is awaited from it,
 * which keeps their order also among threads. */
struct source {
    struct weft_mpi_comm *comm; /* retained */
    int rank;
    bool is_listening;
    weft_request *request;
    struct weft_mpi_announcement incoming;
    void *receives; /* these two are search trees of the first half of each tag */
    void *early;
};

static void *sources; /* a search tree */

static int compare_tags(const void *a, const void *b) {
    const struct half *first = a, *second = b;
    int left = first->announcement.tag, right = second->announcement.tag;
    return (left > right) - (left < right);
}

static int compare_sources(const void *a, const void *b) {
    const struct source *first = a, *second = b;
    if (first->comm != second->comm)
        return (uintptr_t)first->comm < (uintptr_t)second->comm ? -1 : 1;
    return (first->rank > second->rank) - (first->rank < second->rank);
}

/* False without memory. */
static bool add_half(void **halves, struct half *half) {
    half->next = NULL;
    struct half **first = tsearch(half, halves, compare_tags);
    if (!first) return false;
    if (*first != half) (*first)->last->next = half;
    (*first)->last = half;
    return true;
}

static struct half *take_half(void **halves, int tag) {
    struct half **first = tfind(&(struct half){.announcement.tag = tag}, halves, compare_tags);
    if (!first) return NULL;
    struct half *half = *first;
    if (half->next) {
        half->next->last = half->last;
        *first = half->next;
    } else {
        tdelete(half, halves, compare_tags);
    }
    return half;
}

static struct half *take_any_half(void **halves) {
    return *halves ? take_half(halves, (*(struct half **)*halves)->announcement.tag) : NULL;
}

/* With the lock held. Null without memory. */
static struct source *source_for(struct weft_mpi_comm *comm, int rank) {
    struct source wanted = {.comm = comm, .rank = rank};
    struct source **found = tfind(&wanted, &sources, compare_sources);
    if (found) return *found;
    struct source *source = malloc(sizeof *source);
    if (source) *source = wanted;
    if (!source || !tsearch(source, &sources, compare_sources)) {
        free(source);
        return NULL;
    }
    weft_mpi_comm_retain(comm);
    return source;
}

/* With the lock held. If this is true, the caller must destroy the source. */
static bool unlist_if_idle(struct source *source) {
    bool is_idle = !source->is_listening && !source->early;
    if (is_idle) tdelete(source, &sources, compare_sources);
    return is_idle;
}

static void destroy(struct source *source) {
    while (source->early) free(take_any_half(&source->early));
    weft_mpi_comm_release(source->comm);
    free(source);
}

/* Stops listening, and tells the receives why. */
static void give_up(struct source *source, int code) {
    weft_mpi_lock();
    tdelete(source, &sources, compare_sources);
    weft_mpi_unlock();
    for (struct half *half; (half = take_any_half(&source->receives)); free(half))
        half->callback(half->context, NULL, code);
    destroy(source);
}

static void listen_to(struct source *source);

static void on_announcement(const weft_request_info *info, void *context) {
    struct source *source = context;
    int code =
        info->cancelled ? weft_mpi_error(MPI_ERR_OTHER, "MPI has ended") : weft_mpi_outcome(info);
    weft_request_free(&source->request);
    struct half *early = code ? NULL : malloc(sizeof *early);
    if (!early) {
        give_up(source, code ? code : weft_mpi_no_memory());
        return;
    }
    early->announcement = source->incoming;
    weft_mpi_lock();
    struct half *receive = take_half(&source->receives, source->incoming.tag);
    if (!receive && !add_half(&source->early, early)) {
        weft_mpi_unlock();
        free(early);
        give_up(source, weft_mpi_no_memory());
        return;
    }
    bool goes_on = source->is_listening = source->receives != NULL;
    bool is_idle = unlist_if_idle(source);
    weft_mpi_unlock();
    if (goes_on) listen_to(source);
    if (is_idle) destroy(source);
    if (!receive) return;
    receive->callback(receive->context, &early->announcement, MPI_SUCCESS);
    free(receive);
    free(early);
}

static void listen_to(struct source *source) {
    const struct weft_mpi_comm *comm = source->comm;
    int code = weft_mpi_code(weft_receive_start(comm->team, comm->peer_offset + source->rank,
                                                ANNOUNCEMENT_TAG, &source->incoming,
                                                sizeof source->incoming, NULL, &source->request));
    if (code)
        give_up(source, code);
    else
        weft_request_on_completion(source->request, on_announcement, source);
}

int weft_mpi_await_announcement(struct weft_mpi_comm *comm, int rank, int tag,
                                weft_mpi_paired *callback, void *context) {
    struct half *receive = malloc(sizeof *receive);
    if (!receive) return weft_mpi_no_memory();
    *receive = (struct half){.announcement.tag = tag, .callback = callback, .context = context};
    weft_mpi_lock();
    struct source *source = source_for(comm, rank);
    struct half *early = source ? take_half(&source->early, tag) : NULL;
    bool waits = source && !early && add_half(&source->receives, receive);
    bool begins = waits && !source->is_listening;
    if (begins) source->is_listening = true;
    bool is_idle = source && unlist_if_idle(source);
    weft_mpi_unlock();
    if (begins) listen_to(source);
    if (is_idle) destroy(source);
    if (waits) return MPI_SUCCESS;
    free(receive);
    if (!early) return weft_mpi_no_memory();
    callback(context, &early->announcement, MPI_SUCCESS);
    free(early);
    return MPI_SUCCESS;
}

/* A cancellation that comes too late brings an announcement, after which the source may listen
 * again; so each turn looks afresh. */
void weft_mpi_pairing_stop(void) {
    while (sources) {
        struct source *source = *(struct source **)sources;
        if (source->is_listening) {
            weft_request_cancel(source->request);
            weft_progress();
        } else {
            give_up(source, MPI_SUCCESS);
        }
    }
}
