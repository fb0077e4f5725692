# The MPI front end. It lives in a folder of its own, so that it never shadows the system's MPI.
file(GLOB sources CONFIGURE_DEPENDS *.c)
set(folder ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/weft)

set(aliases ${CMAKE_CURRENT_BINARY_DIR}/aliases.ld)
set(defining_files ${sources} ${PROJECT_SOURCE_DIR}/include/weft-mpi/mpi-unsupported.h)
add_custom_command(OUTPUT ${aliases}
  COMMAND ${CMAKE_COMMAND} "-DFILES=${defining_files}" -DOUTPUT=${aliases}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Aliases.cmake
  DEPENDS ${defining_files} Aliases.cmake VERBATIM)

add_library(weft_mpi SHARED ${sources} ${aliases})
add_library(Weft::mpi ALIAS weft_mpi)
target_include_directories(weft_mpi PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/weft-mpi>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/weft-mpi>)
target_link_libraries(weft_mpi PUBLIC weft PRIVATE Threads::Threads)
# Calls between MPI functions stay inside the library, where no profiling layer sees them.
target_compile_options(weft_mpi PRIVATE -fno-semantic-interposition)
target_link_options(weft_mpi PRIVATE ${aliases} LINKER:-Bsymbolic-functions)
set_target_properties(weft_mpi PROPERTIES
  OUTPUT_NAME mpi EXPORT_NAME mpi SOVERSION 12 LINK_DEPENDS ${aliases}
  LIBRARY_OUTPUT_DIRECTORY ${folder} INSTALL_RPATH "$ORIGIN/..")

# Debian's name for it. Both names lead to one file, so the loader maps it once.
add_custom_command(TARGET weft_mpi POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libmpi.so.12 ${folder}/libmpich.so.12)

install(TARGETS weft_mpi EXPORT Weft LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/weft)
install(FILES ${folder}/libmpich.so.12 DESTINATION ${CMAKE_INSTALL_LIBDIR}/weft)
