/* One-sided operations, with predefined and with derived types. */
#include <stddef.h>
#include <string.h>

#include "mpi/cases.h"

enum { CELLS = 8 };

static MPI_Win window;
static long *cells;

static void open_window(void) {
    OK(MPI_Win_allocate(CELLS * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &cells,
                        &window));
    OK(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN));
    memset(cells, 0, CELLS * sizeof(long));
    OK(MPI_Barrier(MPI_COMM_WORLD));
    OK(MPI_Win_lock_all(0, window));
}

static void settle(void) {
    OK(MPI_Win_flush_all(window));
    OK(MPI_Barrier(MPI_COMM_WORLD));
    OK(MPI_Win_sync(window));
}

static void close_window(void) {
    OK(MPI_Win_unlock_all(window));
    OK(MPI_Win_free(&window));
}

static MPI_Datatype every_other(int count, MPI_Datatype item) {
    MPI_Datatype type;
    OK(MPI_Type_vector(count, 1, 2, item, &type));
    OK(MPI_Type_commit(&type));
    return type;
}

static void puts_and_gets(void) {
    open_window();
    long values[] = {world_rank, 11, 12};
    long seen[6] = {0};
    MPI_Datatype strided = every_other(3, MPI_LONG);
    OK(MPI_Put(values, 2, MPI_LONG, next_rank(), 6, 2, MPI_LONG, window));
    OK(MPI_Put(values, 3, MPI_LONG, next_rank(), 1, 1, strided, window));
    settle();
    long expected[] = {0, previous_rank(), 0, 11, 0, 12, previous_rank(), 11};
    CHECK(memcmp(cells, expected, sizeof expected) == 0);
    OK(MPI_Get(seen, 1, strided, next_rank(), 5, 3, MPI_LONG, window));
    OK(MPI_Type_free(&strided)); /* while the get is under way */
    OK(MPI_Get(&seen[5], 1, MPI_LONG, next_rank(), 3, 1, MPI_LONG, window));
    OK(MPI_Win_flush_local(next_rank(), window));
    CHECK(memcmp(seen, (long[]){12, 0, world_rank, 0, 11, 11}, sizeof seen) == 0);
    close_window();
}

static void every_operation(void) {
    static const struct {
        MPI_Op op;
        long result; /* of 6 and 3 */
    } table[] = {{MPI_MAX, 6},  {MPI_MIN, 3},  {MPI_SUM, 9},     {MPI_PROD, 18},
                 {MPI_LAND, 1}, {MPI_BAND, 2}, {MPI_LOR, 1},     {MPI_BOR, 7},
                 {MPI_LXOR, 0}, {MPI_BXOR, 5}, {MPI_REPLACE, 3}, {MPI_NO_OP, 6}};
    open_window();
    const long six = 6;
    const long three = 3;
    for (size_t i = 0; i < sizeof table / sizeof *table; i++) {
        long before = 0;
        long after = 0;
        OK(MPI_Accumulate(&six, 1, MPI_LONG, next_rank(), 2, 1, MPI_LONG, MPI_REPLACE, window));
        OK(MPI_Fetch_and_op(&three, &before, MPI_LONG, next_rank(), 2, table[i].op, window));
        OK(MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, &after, 1, MPI_LONG, next_rank(), 2, 1,
                              MPI_LONG, MPI_NO_OP, window));
        OK(MPI_Win_flush(next_rank(), window));
        CHECK_EQUAL(before, 6);
        CHECK_EQUAL(after, table[i].result);
    }
    close_window();
}

static void contention(void) {
    open_window();
    const long zero = 0;
    long mine = world_rank + 1;
    long before = -1;
    const char letter = 2;
    OK(MPI_Compare_and_swap(&mine, &zero, &before, MPI_LONG, 3, 0, window));
    OK(MPI_Accumulate(&letter, 1, MPI_CHAR, 3, 1, 1, MPI_CHAR, MPI_SUM, window));
    OK(MPI_Accumulate(&letter, 1, MPI_BYTE, 3, 2, 1, MPI_BYTE, MPI_SUM, window));
    settle();
    int winners = before == 0;
    OK(MPI_Allreduce(MPI_IN_PLACE, &winners, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    CHECK_EQUAL(winners, 1);
    if (world_rank == 3) CHECK(cells[0] == (before ? before : mine) && *(char *)&cells[1] == 8);
    if (world_rank == 3) CHECK_EQUAL(*(char *)&cells[2], 8);
    close_window();
}

static void pairs(void) {
    struct pair {
        double value;
        int index;
    } mine[2] = {{world_rank % 3 + 1, world_rank}, {world_rank % 2 + 1, world_rank}};
    open_window();
    MPI_Datatype strided = every_other(2, MPI_DOUBLE_INT);
    OK(MPI_Accumulate(mine, 2, MPI_DOUBLE_INT, 0, 0, 1, strided, MPI_MAXLOC, window));
    OK(MPI_Type_free(&strided));
    settle();
    OK(MPI_Fetch_and_op(NULL, &mine[0], MPI_DOUBLE_INT, 0, 0, MPI_NO_OP, window));
    OK(MPI_Get(&mine[1], 1, MPI_DOUBLE_INT, 0, 4, 1, MPI_DOUBLE_INT, window));
    OK(MPI_Win_flush(0, window));
    CHECK(mine[0].value == 3 && mine[0].index == 2 && mine[1].value == 2 && mine[1].index == 1);
    close_window();
}

static void with_requests(void) {
    open_window();
    long values[] = {5, 7};
    long seen[2] = {0};
    MPI_Request requests[3];
    OK(MPI_Rput(values, 2, MPI_LONG, next_rank(), 0, 2, MPI_LONG, window, &requests[0]));
    OK(MPI_Raccumulate(values, 1, MPI_LONG, next_rank(), 2, 1, MPI_LONG, MPI_SUM, window,
                       &requests[1]));
    OK(MPI_Rget(seen, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, window, &requests[2]));
    CHECK(requests[2] != MPI_REQUEST_NULL);
    OK(MPI_Waitall(3, requests, MPI_STATUSES_IGNORE));
    OK(MPI_Win_flush(next_rank(), window));
    OK(MPI_Rget(&seen[0], 1, MPI_LONG, next_rank(), 1, 1, MPI_LONG, window, &requests[0]));
    OK(MPI_Rget_accumulate(values, 1, MPI_LONG, &seen[1], 1, MPI_LONG, next_rank(), 2, 1, MPI_LONG,
                           MPI_PROD, window, &requests[1]));
    OK(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE));
    CHECK(seen[0] == 7 && seen[1] == 5);
    settle();
    CHECK_EQUAL(cells[2], 25);
    close_window();
}

static void bad_operations(void) {
    open_window();
    long data[2] = {1, 1};
    int to = next_rank();
    FAILS(MPI_Put(data, -1, MPI_LONG, to, 0, -1, MPI_LONG, window), MPI_ERR_COUNT, "MPI_Put");
    FAILS(MPI_Put(NULL, 1, MPI_LONG, to, 0, 1, MPI_LONG, window), MPI_ERR_BUFFER, "null");
    FAILS(MPI_Put(data, 1, MPI_LONG, to, -1, 1, MPI_LONG, window), MPI_ERR_DISP, "-1");
    FAILS(MPI_Put(data, 2, MPI_LONG, to, CELLS - 1, 2, MPI_LONG, window), MPI_ERR_RMA_RANGE, "");
    FAILS(MPI_Put(data, 2, MPI_LONG, to, 0, 1, MPI_LONG, window), MPI_ERR_TYPE, "");
    FAILS(MPI_Get(data, 1, MPI_LONG, -2, 0, 1, MPI_LONG, window), MPI_ERR_RANK, "-2");
    FAILS(MPI_Get(data, 1, 0, to, 0, 1, 0, window), MPI_ERR_TYPE, "no datatype");
    FAILS(MPI_Accumulate(data, 1, MPI_DOUBLE, to, 0, 1, MPI_DOUBLE, MPI_BOR, window), MPI_ERR_OP,
          "MPI_DOUBLE");
    FAILS(MPI_Accumulate(data, 1, MPI_LONG, to, 0, 1, MPI_LONG, MPI_NO_OP, window), MPI_ERR_OP, "");
    FAILS(MPI_Accumulate(data, 1, MPI_LONG, to, 0, 1, MPI_DOUBLE, MPI_SUM, window), MPI_ERR_TYPE,
          "");
    FAILS(MPI_Compare_and_swap(data, data, data + 1, MPI_DOUBLE, to, 0, window), MPI_ERR_TYPE, "");
    MPI_Request request = 0;
    FAILS(MPI_Rget(data, 1, MPI_LONG, to, CELLS, 1, MPI_LONG, window, &request), MPI_ERR_RMA_RANGE,
          "MPI_Rget");
    CHECK_EQUAL(request, MPI_REQUEST_NULL);
    FAILS(MPI_Rput(data, 1, MPI_LONG, to, 0, 1, MPI_LONG, window, NULL), MPI_ERR_ARG, "request");
    OK(MPI_Put(NULL, 0, MPI_LONG, to, 0, 0, MPI_LONG, window));
    OK(MPI_Put(data, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, window));
    settle();
    CHECK(memcmp(cells, (long[CELLS]){0}, CELLS * sizeof(long)) == 0);
    close_window();
}

/* Returns the next rank's address of one cell, the only one that is attached. */
static MPI_Aint open_dynamic_window(void) {
    static long cell;
    MPI_Aint mine, theirs;
    OK(MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window));
    OK(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN));
    OK(MPI_Win_attach(window, &cell, sizeof cell));
    OK(MPI_Get_address(&cell, &mine));
    OK(MPI_Sendrecv(&mine, 1, MPI_AINT, previous_rank(), 0, &theirs, 1, MPI_AINT, next_rank(), 0,
                    MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    OK(MPI_Win_lock_all(0, window));
    return theirs;
}

static void a_refused_put_fails_its_flush(void) {
    MPI_Aint cell = open_dynamic_window();
    long data[2] = {1, 2}, seen = -1;
    MPI_Request request;
    OK(MPI_Put(data, 2, MPI_LONG, next_rank(), cell, 2, MPI_LONG, window));
    OK(MPI_Rget(&seen, 1, MPI_LONG, next_rank(), cell, 1, MPI_LONG, window, &request));
    OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_EQUAL(seen, 0);
    FAILS(MPI_Win_flush(next_rank(), window), MPI_ERR_RMA_RANGE, "not attached");
    close_window();
}

static void a_request_fails_through_its_window(void) {
    MPI_Aint cell = open_dynamic_window();
    long data[2] = {1, 2};
    MPI_Request request;
    MPI_Status status;
    OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL));
    OK(MPI_Rput(data, 2, MPI_LONG, next_rank(), cell, 2, MPI_LONG, window, &request));
    FAILS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_RMA_RANGE, "not attached");
    OK(MPI_Rget(data, 2, MPI_LONG, next_rank(), cell, 2, MPI_LONG, window, &request));
    CHECK_EQUAL(MPI_Waitall(1, &request, &status), MPI_ERR_IN_STATUS);
    FAILS(status.MPI_ERROR, MPI_ERR_RMA_RANGE, "not attached");
    CHECK(data[0] == 1 && data[1] == 2);
    OK(MPI_Rput(data, 2, MPI_LONG, next_rank(), cell, 2, MPI_LONG, window, &request));
    OK(MPI_Win_flush(next_rank(), window));
    FAILS(MPI_Request_free(&request), MPI_ERR_RMA_RANGE, "not attached");
    OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    close_window();
}

const struct mpi_case onesided_cases[] = {
    {"puts_and_gets", puts_and_gets},
    {"every_operation", every_operation},
    {"contention", contention},
    {"pairs", pairs},
    {"with_requests", with_requests},
    {"bad_operations", bad_operations},
    {"a_refused_put_fails_its_flush", a_refused_put_fails_its_flush},
    {"a_request_fails_through_its_window", a_request_fails_through_its_window},
    {NULL, NULL}};
