/* Buffered sends. The attached buffer only sets how many bytes may be under way; the copies come
 * from malloc, so that no order of completion can fragment it. */
#include "message/message.h"

#include <stdlib.h>

struct copy {
    size_t bytes;
    char data[];
};

static struct {
    bool exists;
    void *address;
    MPI_Count size;
    size_t bytes_in_use;
    size_t sends;
} attached;

static bool take_room(size_t bytes) {
    weft_mpi_lock();
    bool fits = attached.exists && bytes <= (size_t)attached.size - attached.bytes_in_use;
    attached.bytes_in_use += fits ? bytes : 0;
    attached.sends += fits;
    weft_mpi_unlock();
    return fits;
}

static void give_room_back(size_t bytes) {
    weft_mpi_lock();
    attached.bytes_in_use -= bytes;
    attached.sends--;
    weft_mpi_unlock();
}

static void on_sent(const weft_request_info *info, void *context) {
    (void)info;
    struct copy *copy = context;
    give_room_back(copy->bytes);
    free(copy);
}

/* An earlier send that needs no receive keeps its room only until the network has taken it. */
static bool find_room(size_t bytes) {
    static const double patience = 0.2; /* seconds */
    if (take_room(bytes)) return true;
    if (!attached.exists || bytes > (size_t)attached.size) return false;
    for (double start = weft_time(); weft_time() - start < patience;) {
        weft_progress();
        if (take_room(bytes)) return true;
    }
    return false;
}

int weft_mpi_send_buffered(const struct weft_mpi_transfer *send) {
    const struct weft_mpi_data *data = &send->data;
    size_t bytes = weft_mpi_bytes(data);
    if (!find_room(bytes))
        return weft_mpi_error(MPI_ERR_BUFFER,
                              "no room for %zu bytes in the %ld bytes given to MPI_Buffer_attach",
                              bytes, attached.size);
    struct copy *copy = malloc(sizeof *copy + bytes);
    if (!copy) {
        give_room_back(bytes);
        return weft_mpi_no_memory();
    }
    copy->bytes = bytes;
    weft_request *request;
    weft_status status =
        weft_pack(data->buffer, (size_t)data->count, data->type->layout, copy->data);
    if (status == WEFT_OK)
        status = weft_send_start(send->comm->team, send->comm->peer_offset + send->rank, send->tag,
                                 copy->data, bytes, NULL, 0, &request);
    if (status != WEFT_OK) {
        on_sent(NULL, copy);
        return weft_mpi_code(status);
    }
    status = weft_request_on_completion(request, on_sent, copy);
    return weft_mpi_code(status == WEFT_OK ? weft_request_free(&request) : status);
}

int weft_mpi_buffer_attach(void *address, MPI_Count size) {
    if (size < 0) return weft_mpi_error(MPI_ERR_ARG, "the size %ld is negative", size);
    if (!address && size > 0) return weft_mpi_error(MPI_ERR_BUFFER, "the buffer is null");
    weft_mpi_lock();
    bool was_attached = attached.exists;
    if (!was_attached) {
        attached.exists = true;
        attached.address = address;
        attached.size = size;
    }
    weft_mpi_unlock();
    return was_attached ? weft_mpi_error(MPI_ERR_BUFFER, "a buffer is attached already")
                        : MPI_SUCCESS;
}

static bool all_are_sent(void *context) {
    (void)context;
    weft_mpi_lock();
    bool is_empty = attached.sends == 0;
    weft_mpi_unlock();
    return is_empty;
}

int weft_mpi_buffer_detach(void *address, MPI_Count *size) {
    int code = weft_mpi_code(weft_progress_until(all_are_sent, NULL));
    if (code) return code;
    weft_mpi_lock();
    *(void **)address = attached.address;
    *size = attached.size;
    attached.exists = false;
    attached.address = NULL;
    attached.size = 0;
    weft_mpi_unlock();
    return MPI_SUCCESS;
}

int weft_mpi_buffer_stop(void) { return weft_mpi_buffer_detach(&(void *){0}, &(MPI_Count){0}); }
