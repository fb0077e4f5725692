# find_package(Weft) defines Weft::weft, Weft::weft_static, Weft::mpi and Weft::mpi_abi, and
# Weft::mpifort if the Fortran bindings were built.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/WeftTargets.cmake")
