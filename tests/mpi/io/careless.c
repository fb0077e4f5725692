/* careless PATH: writes 8 MiB for each rank, in small pieces with holes, three times over. It
 * ignores every code, and leaves its last write pending and the file open. */
#include <mpi.h>

enum { COUNT = 1 << 20 };

static double data[COUNT];

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_File file;
    MPI_Datatype tile;
    MPI_Request request;
    MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    MPI_Type_create_resized(MPI_DOUBLE, 0, 8L * (size + 1), &tile);
    MPI_Type_commit(&tile);
    MPI_File_set_view(file, 8L * rank, MPI_DOUBLE, tile, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, 0, data, COUNT, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_write_at(file, 0, data, COUNT, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at_all(file, 1, data, COUNT, MPI_DOUBLE, &request);
    MPI_Request_free(&request);
    MPI_Finalize();
    return 0;
}
