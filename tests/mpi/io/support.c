#include "mpi/io/support.h"

#include <stdio.h>
#include <unistd.h>

const char *new_path(void) {
    static char path[64];
    static int serial;
    int process = getpid();
    OK(MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD));
    snprintf(path, sizeof path, "io-%d-%d.data", process, serial++);
    if (world_rank == 0) unlink(path);
    OK(MPI_Barrier(MPI_COMM_WORLD));
    return path;
}

MPI_Info info_of(const char *const *hints) {
    MPI_Info info;
    OK(MPI_Info_create(&info));
    for (; hints && *hints; hints += 2) OK(MPI_Info_set(info, hints[0], hints[1]));
    return info;
}

MPI_File open_new(const char *const *hints, const char **path) {
    const char *name = new_path();
    MPI_Info info = info_of(hints);
    MPI_File file;
    OK(MPI_File_open(MPI_COMM_WORLD, name,
                     MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, info, &file));
    OK(MPI_Info_free(&info));
    if (path) *path = name;
    return file;
}

void view_in_turns(MPI_File file, int block) {
    MPI_Datatype mine;
    MPI_Datatype tile;
    MPI_Aint bytes = block * (MPI_Aint)sizeof(int);
    OK(MPI_Type_contiguous(block, MPI_INT, &mine));
    OK(MPI_Type_create_resized(mine, 0, bytes * world_size, &tile));
    OK(MPI_Type_commit(&tile));
    OK(MPI_File_set_view(file, bytes * world_rank, MPI_INT, tile, "native", MPI_INFO_NULL));
    OK(MPI_Type_free(&mine));
    OK(MPI_Type_free(&tile));
}

size_t contents(const char *path, void *bytes, size_t room) {
    OK(MPI_Barrier(MPI_COMM_WORLD));
    FILE *stream = fopen(path, "r");
    CHECK(stream);
    size_t length = fread(bytes, 1, room, stream);
    fclose(stream);
    OK(MPI_Barrier(MPI_COMM_WORLD));
    return length;
}

int count_of(const MPI_Status *status, MPI_Datatype type) {
    int count = -1;
    OK(MPI_Get_count(status, type, &count));
    return count;
}
