/* Buffered sends. The attached buffer only sets how many bytes may be under way; the copies come
 * from malloc, so that no order of completion can fragment it. */
#include "message/buffered.h"

#include <stdlib.h>
#include <sys/queue.h>

#include "process/session.h"
#include "request/composite.h"

/* A message's copy, or a flush, which is complete when it has come to the front. */
struct entry {
    TAILQ_ENTRY(entry) link;
    struct weft_mpi_buffer *buffer;
    struct weft_mpi_composite *flush;
    size_t bytes;
    char data[];
};

TAILQ_HEAD(entries, entry);

/* Guarded by weft_mpi_lock, as are the slots. */
struct weft_mpi_buffer {
    void *address;
    MPI_Count size;
    size_t bytes_in_use;
    struct entries entries; /* the oldest first */
};

struct weft_mpi_buffer *weft_mpi_process_buffer;
static atomic_size_t sends_under_way;

static size_t capacity_of(const struct weft_mpi_buffer *buffer) {
    return buffer->address == MPI_BUFFER_AUTOMATIC ? SIZE_MAX : (size_t)buffer->size;
}

/* With the lock held. */
static struct weft_mpi_buffer *buffer_for(const struct weft_mpi_comm *comm) {
    const struct weft_mpi_session *session = weft_mpi_session_of(comm->session);
    if (comm->buffer) return comm->buffer;
    return session && session->buffer ? session->buffer : weft_mpi_process_buffer;
}

/* Also gives the capacity of the buffer, which is 0 without one. */
static bool take_room(const struct weft_mpi_comm *comm, struct entry *copy, size_t *capacity) {
    weft_mpi_lock();
    struct weft_mpi_buffer *buffer = copy->buffer = buffer_for(comm);
    *capacity = buffer ? capacity_of(buffer) : 0;
    bool fits = buffer && copy->bytes <= *capacity - buffer->bytes_in_use;
    if (fits) {
        buffer->bytes_in_use += copy->bytes;
        TAILQ_INSERT_TAIL(&buffer->entries, copy, link);
        sends_under_way++;
    }
    weft_mpi_unlock();
    return fits;
}

/* An earlier send that needs no receive keeps its room only until the network has taken it. */
static int find_room(const struct weft_mpi_comm *comm, struct entry *copy) {
    static const double patience = 0.2; /* seconds */
    size_t capacity;
    if (take_room(comm, copy, &capacity)) return MPI_SUCCESS;
    for (double start = weft_time();
         copy->buffer && copy->bytes <= capacity && weft_time() - start < patience;) {
        weft_progress();
        if (take_room(comm, copy, &capacity)) return MPI_SUCCESS;
    }
    return weft_mpi_error(MPI_ERR_BUFFER,
                          "no room for %zu bytes in the %zu bytes given to MPI_Buffer_attach",
                          copy->bytes, capacity);
}

static void on_sent(const weft_request_info *info, void *context) {
    (void)info;
    struct entry *copy = context, *entry;
    struct entries *entries = &copy->buffer->entries, due = TAILQ_HEAD_INITIALIZER(due);
    weft_mpi_lock();
    copy->buffer->bytes_in_use -= copy->bytes;
    TAILQ_REMOVE(entries, copy, link);
    while ((entry = TAILQ_FIRST(entries)) && entry->flush) {
        TAILQ_REMOVE(entries, entry, link);
        TAILQ_INSERT_TAIL(&due, entry, link);
    }
    weft_mpi_unlock();
    free(copy);
    while ((entry = TAILQ_FIRST(&due))) {
        TAILQ_REMOVE(&due, entry, link);
        weft_mpi_composite_done(entry->flush, MPI_SUCCESS);
        free(entry);
    }
    sends_under_way--;
}

/* Copies are freed only during progress, and a buffer without a limit never waits for room. One
 * round moves only so many messages, so it must come often. */
static void free_copies_now_and_then(size_t bytes) {
    enum { SENDS_PER_ROUND = 8, LARGE_BYTES = 32 << 10 };
    static atomic_uint sends;
    if (bytes >= LARGE_BYTES || ++sends % SENDS_PER_ROUND == 0) weft_progress();
}

int weft_mpi_send_buffered(const struct weft_mpi_transfer *send) {
    const struct weft_mpi_data *data = &send->data;
    size_t bytes = weft_mpi_bytes(data);
    struct entry *copy = malloc(sizeof *copy + bytes);
    if (!copy) return weft_mpi_no_memory();
    *copy = (struct entry){.bytes = bytes};
    int code = find_room(send->comm, copy);
    if (code) {
        free(copy);
        return code;
    }
    if (copy->buffer->address == MPI_BUFFER_AUTOMATIC) free_copies_now_and_then(bytes);
    weft_request *request;
    weft_status status =
        weft_pack(data->buffer, (size_t)data->count, data->type->layout, copy->data);
    if (status == WEFT_OK)
        status = weft_send_start(send->comm->team, send->comm->peer_offset + send->rank, send->tag,
                                 copy->data, bytes, NULL, 0, &request);
    code = weft_mpi_code(status);
    if (status == WEFT_OK)
        weft_mpi_when_done(request, on_sent, copy);
    else
        on_sent(NULL, copy);
    return code;
}

int weft_mpi_attach(struct weft_mpi_buffer **slot, void *address, MPI_Count size) {
    if (address == MPI_BUFFER_AUTOMATIC) size = 0;
    if (size < 0) return weft_mpi_negative(MPI_ERR_ARG, "size", size);
    if (!address && size > 0) return weft_mpi_error(MPI_ERR_BUFFER, "the buffer is null");
    struct weft_mpi_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer) return weft_mpi_no_memory();
    *buffer = (struct weft_mpi_buffer){address, size, 0, TAILQ_HEAD_INITIALIZER(buffer->entries)};
    weft_mpi_lock();
    bool was_empty = !*slot;
    if (was_empty) *slot = buffer;
    weft_mpi_unlock();
    if (was_empty) return MPI_SUCCESS;
    free(buffer);
    return weft_mpi_error(MPI_ERR_BUFFER, "a buffer is attached already");
}

int weft_mpi_flush_start(struct weft_mpi_buffer **slot, const void *owner,
                         struct weft_mpi_request **request) {
    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry) return weft_mpi_no_memory();
    int code = weft_mpi_composite_new(WEFT_MPI_COMPOSITE_REQUEST, owner, request, &entry->flush);
    weft_mpi_lock();
    bool must_wait = !code && *slot && !TAILQ_EMPTY(&(*slot)->entries);
    if (must_wait) TAILQ_INSERT_TAIL(&(*slot)->entries, entry, link);
    weft_mpi_unlock();
    if (must_wait) return MPI_SUCCESS;
    if (!code) weft_mpi_composite_done(entry->flush, MPI_SUCCESS);
    free(entry);
    return code;
}

int weft_mpi_flush(struct weft_mpi_buffer **slot) {
    struct weft_mpi_request *request = NULL;
    int code = weft_mpi_flush_start(slot, NULL, &request);
    return code ? code : weft_mpi_request_wait(request, MPI_STATUS_IGNORE);
}

/* Takes the buffer out of the slot, unless it has messages. */
static bool take_if_idle(struct weft_mpi_buffer **slot, struct weft_mpi_buffer **buffer) {
    weft_mpi_lock();
    *buffer = *slot;
    bool is_idle = !*buffer || TAILQ_EMPTY(&(*buffer)->entries);
    if (is_idle) *slot = NULL;
    weft_mpi_unlock();
    return is_idle;
}

int weft_mpi_detach(struct weft_mpi_buffer **slot, void *address, MPI_Count *size) {
    struct weft_mpi_buffer *buffer;
    while (!take_if_idle(slot, &buffer)) {
        int code = weft_mpi_flush(slot);
        if (code) return code;
    }
    if (address) *(void **)address = buffer ? buffer->address : NULL;
    if (size) *size = buffer ? buffer->size : 0;
    free(buffer);
    return MPI_SUCCESS;
}

static bool all_are_sent(void *context) {
    (void)context;
    return sends_under_way == 0;
}

int weft_mpi_flush_all(void) { return weft_mpi_code(weft_progress_until(all_are_sent, NULL)); }
