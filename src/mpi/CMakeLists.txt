# The MPI front end, once for each binary interface. The libraries live in a folder of their own, so
# that they never shadow the system's MPI.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(folder ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/weft)

file(GLOB core CONFIGURE_DEPENDS */*.c)
list(FILTER core EXCLUDE REGEX "/fortran/[^/]*$")
file(GLOB tables CONFIGURE_DEPENDS bindings/table/*.txt)
file(GLOB generator CONFIGURE_DEPENDS bindings/*.py bindings/*.in bindings/*/*.in bindings/*.txt)

# weft_front_end(TARGET interface header_folder): the library, and its mpi.h under include/.
function(weft_front_end target interface header_folder)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated/${interface})
  set(header ${PROJECT_BINARY_DIR}/include/${header_folder}/mpi.h)
  list(TRANSFORM tables REPLACE ".*/(.*)\\.txt" "${generated}/\\1.c" OUTPUT_VARIABLE bindings)
  add_custom_command(OUTPUT ${header} ${generated}/core.h ${bindings}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/bindings/generate.py ${interface}
            ${header} ${generated}
    DEPENDS ${tables} ${generator} VERBATIM)
  set_source_files_properties(${bindings} PROPERTIES COMPILE_OPTIONS -Wno-unused-parameter)
  file(GLOB own CONFIGURE_DEPENDS bindings/${interface}/*.c)

  add_library(${target} SHARED ${core} ${own} ${bindings} ${header})
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include/${header_folder}>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/${header_folder}>
    PRIVATE . bindings/${interface} ${generated})
  target_link_libraries(${target} PUBLIC weft PRIVATE Threads::Threads)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_link_options(${target} PRIVATE LINKER:-Bsymbolic-functions)
  # Its exit handler must outlast dlclose.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${folder} INSTALL_RPATH "$ORIGIN/..")
  install(TARGETS ${target} EXPORT Weft LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/weft)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/${header_folder})
endfunction()

weft_front_end(weft_mpi mpich weft-mpi)
add_library(Weft::mpi ALIAS weft_mpi)
set_target_properties(weft_mpi PROPERTIES OUTPUT_NAME mpi EXPORT_NAME mpi SOVERSION 12)

# Debian's name for it. Both names lead to one file, so the loader maps it once.
add_custom_command(TARGET weft_mpi POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libmpi.so.12 ${folder}/libmpich.so.12)
install(FILES ${folder}/libmpich.so.12 DESTINATION ${CMAKE_INSTALL_LIBDIR}/weft)

weft_front_end(weft_mpi_abi standard weft-mpi-abi)
add_library(Weft::mpi_abi ALIAS weft_mpi_abi)
# The linter sees each file of the core once.
set_target_properties(weft_mpi_abi PROPERTIES OUTPUT_NAME mpi_abi EXPORT_NAME mpi_abi SOVERSION 1
                      EXPORT_COMPILE_COMMANDS OFF)

# Older versions of gfortran pass wrong descriptors of arrays to C.
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU AND CMAKE_Fortran_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
  add_subdirectory(fortran)
else()
  message(STATUS "Not building MPI's Fortran bindings, which need gfortran 12 or later")
endif()
