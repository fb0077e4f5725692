# mpif.h, the modules mpi and mpi_f08, and their library: a layer over the C interface.
set(bindings ${PROJECT_SOURCE_DIR}/src/mpi/bindings)
set(generated ${PROJECT_BINARY_DIR}/src/mpi/generated/fortran)
set(headers ${PROJECT_BINARY_DIR}/include/weft-mpi)

set(outputs constants.f90 types.f90 mpi.f90 mpi_f08.f90 with_sections.f90 procedures.h procedures.c
            aliases.ld)
list(TRANSFORM outputs PREPEND ${generated}/)
file(GLOB inputs CONFIGURE_DEPENDS ${bindings}/*.py ${bindings}/*.txt ${bindings}/*.in
     ${bindings}/table/*.txt)
add_custom_command(OUTPUT ${headers}/mpif.h ${outputs}
  COMMAND Python3::Interpreter -B ${bindings}/generate_fortran.py ${headers}/mpif.h ${generated}
  DEPENDS ${inputs} VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.c *.f90)
add_library(weft_mpifort SHARED ${sources} ${outputs})
add_library(Weft::mpifort ALIAS weft_mpifort)
target_include_directories(weft_mpifort PRIVATE .. ${generated})
target_link_libraries(weft_mpifort PUBLIC weft_mpi PRIVATE Threads::Threads)
target_link_options(weft_mpifort PRIVATE ${generated}/aliases.ld)
set_target_properties(weft_mpifort PROPERTIES
  EXPORT_NAME mpifort SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${generated}/aliases.ld
  Fortran_MODULE_DIRECTORY ${headers} Fortran_PREPROCESS OFF
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/weft
  INSTALL_RPATH "$ORIGIN;$ORIGIN/..")

# The C header for descriptors belongs to the Fortran compiler, which need not be the C compiler's.
execute_process(COMMAND ${CMAKE_Fortran_COMPILER} -print-file-name=include
                OUTPUT_VARIABLE compiler_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
set_source_files_properties(section.c PROPERTIES COMPILE_OPTIONS -idirafter${compiler_headers})
# The standard has default integers in interfaces with BIND(C), and they are C's int.
set_source_files_properties(${generated}/mpi_f08.f90 PROPERTIES COMPILE_OPTIONS -Wno-c-binding-type)

install(TARGETS weft_mpifort EXPORT Weft LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/weft)
install(FILES ${headers}/mpif.h ${headers}/mpi.mod ${headers}/mpi_f08.mod
        DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weft-mpi)
