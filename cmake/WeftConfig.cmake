# find_package(Weft) defines Weft::weft, Weft::weft_static and Weft::mpi.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/WeftTargets.cmake")
