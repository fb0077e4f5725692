// Both public headers from C++, in one program.
#include <iostream>
#include <mpi.h>
#include <vector>
#include <weft.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    int rank = weft_rank();
    std::vector<int> all(static_cast<size_t>(weft_size()));
    if (weft_allgather(weft_world(), &rank, all.data(), sizeof rank) != WEFT_OK) return 1;
    if (rank == 0) std::cout << "Weft: rank 0 follows rank " << all.back() << '\n';
    return MPI_Finalize();
}
