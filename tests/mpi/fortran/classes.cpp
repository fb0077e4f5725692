// The C++ classes of MPI 2, whose callbacks MPICH's libmpicxx routes through the C library.
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

static void check(bool holds, const char *what) {
    if (holds) return;
    std::fprintf(stderr, "failed: %s\n", what);
    std::exit(1);
}

static void add(const void *in, void *inout, int length, const MPI::Datatype &type) {
    check(type == MPI::INT, "an operation learns its datatype");
    for (int i = 0; i < length; i++)
        static_cast<int *>(inout)[i] += static_cast<const int *>(in)[i];
}

static int heard;

static void hear_comm(MPI::Comm &comm, int *code, ...) {
    if (comm == MPI::COMM_SELF) heard = *code;
}

static void hear_window(MPI::Win &window, int *code, ...) {
    if (window != MPI::WIN_NULL) heard = *code;
}

static int copy(const MPI::Comm &comm, int, void *state, void *, void *out, bool &flag) {
    *static_cast<void **>(out) = state;
    flag = comm == MPI::COMM_SELF;
    return MPI::SUCCESS;
}

static void reduce() {
    MPI::Op op;
    op.Init(add, true);
    int one = 1, sum = 0;
    MPI::COMM_WORLD.Allreduce(&one, &sum, 1, MPI::INT, op);
    check(sum == MPI::COMM_WORLD.Get_size(), "a sum");
    op.Free();
}

static void handle_errors() {
    MPI::COMM_SELF.Set_errhandler(MPI::Comm::Create_errhandler(hear_comm));
    MPI::COMM_SELF.Call_errhandler(MPI::ERR_TAG);
    check(heard == MPI::ERR_TAG, "a communicator's handler");
    MPI::Win window = MPI::Win::Create(nullptr, 0, 1, MPI::INFO_NULL, MPI::COMM_WORLD);
    window.Set_errhandler(MPI::Win::Create_errhandler(hear_window));
    window.Call_errhandler(MPI::ERR_DISP);
    check(heard == MPI::ERR_DISP, "a window's handler");
    window.Free();
    MPI::COMM_WORLD.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    try {
        MPI::COMM_WORLD.Send(&heard, 1, MPI::INT, -9, 0);
    } catch (MPI::Exception &exception) {
        heard = exception.Get_error_class();
    }
    check(heard == MPI::ERR_RANK, "an exception");
}

static void copy_attribute() {
    int key = MPI::Comm::Create_keyval(copy, MPI::Comm::NULL_DELETE_FN, &heard);
    MPI::COMM_SELF.Set_attr(key, nullptr);
    MPI::Intracomm twin = MPI::COMM_SELF.Dup();
    void *value = nullptr;
    check(twin.Get_attr(key, &value) && value == &heard, "a copied attribute");
    twin.Free();
}

int main() {
    MPI::Init();
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(version, &length);
    check(std::strncmp(version, "Weft", 4) == 0, "the library");
    reduce();
    handle_errors();
    copy_attribute();
    MPI::Finalize();
}
