# Everything but main() is a library, so that tests and fuzzers can reach it.
file(GLOB weftrun_sources CONFIGURE_DEPENDS *.c)
list(FILTER weftrun_sources EXCLUDE REGEX "/main\\.c$")
add_library(weftrun_parts STATIC ${weftrun_sources})
target_link_libraries(weftrun_parts PUBLIC weft_private weft_static PkgConfig::HWLOC Threads::Threads)
file(RELATIVE_PATH mpi_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/weft)
target_compile_definitions(weftrun_parts PRIVATE MPI_FOLDER_FROM_BIN="${mpi_folder}")

add_executable(weftrun main.c)
target_link_libraries(weftrun PRIVATE weftrun_parts)
target_compile_definitions(weftrun PRIVATE WEFTRUN_VERSION="${PROJECT_VERSION}")
install(TARGETS weftrun)
install(FILES weftrun.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
