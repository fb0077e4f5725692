/* A call of mpi_f08 whose buffers may be noncontiguous sections. A contiguous one passes as it is.
 * Any other becomes a datatype if possible, else a copy, and is refused if nothing would tell when
 * the copy is done with. */
#ifndef WEFT_FORTRAN_CALL_H
#define WEFT_FORTRAN_CALL_H

#include "arguments.h"
#include "copy.h"

/* Until when MPI uses the buffers. */
enum weft_fortran_lifetime { WEFT_FORTRAN_CALL, WEFT_FORTRAN_REQUEST, WEFT_FORTRAN_UNKNOWN };

struct weft_fortran_call {
    const char *name;
    enum weft_fortran_lifetime lifetime;
    int (*raise)(int owner, int code);
    int owner;
    int code; /* already raised; unless it is MPI_SUCCESS, C's function must not be called */
    int type_count;
    MPI_Datatype types[2];
    struct weft_fortran_copy *copies;
};

struct weft_fortran_data {
    void *address;
    MPI_Count count;
    MPI_Datatype type;
};

/* A buffer with a count and a datatype of its own, which this may replace. */
struct weft_fortran_data weft_fortran_data(struct weft_fortran_call *call,
                                           const struct weft_fortran_section *section,
                                           MPI_Count count, MPI_Datatype type, bool is_written);

/* A buffer of which any part may be used, as in a collective. */
void *weft_fortran_copy(struct weft_fortran_call *call, const struct weft_fortran_section *section,
                        bool is_written);

/* A buffer of which one item of a predefined type is used. */
void *weft_fortran_item(struct weft_fortran_call *call, const struct weft_fortran_section *section,
                        MPI_Datatype type);

/* Memory that must be contiguous, such as a window's. */
void *weft_fortran_memory(struct weft_fortran_call *call,
                          const struct weft_fortran_section *section);

/* After C's function has returned `code`, and has perhaps made a request. Returns the code. */
int weft_fortran_finish(struct weft_fortran_call *call, int code, const MPI_Request *request);

#endif
