weft_mpi_program(mpi_fortran_info info.c)
weft_rank_test(mpi.fortran.info PROGRAM mpi_fortran_info RANKS 1 IN node)

weft_test(mpi.fortran.mpich COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpich.sh mpifort.mpich mpicxx.mpich
          LABELS rig mpi)
if(NOT TARGET weft_mpifort)
  return()
endif()

add_library(fortran_checks OBJECT checks.f90)

# weft_fortran_test(NAME source...)
function(weft_fortran_test name)
  add_executable(fortran_${name} ${ARGN})
  target_link_libraries(fortran_${name} PRIVATE fortran_checks weft_mpifort)
  set_target_properties(fortran_${name} PROPERTIES Fortran_PREPROCESS OFF)
  weft_rank_test(mpi.fortran.${name} PROGRAM fortran_${name} RANKS 3 IN node mixed)
endfunction()

weft_fortran_test(header header.f)
weft_fortran_test(module module.f90)
weft_fortran_test(f08 f08.f90)
weft_fortran_test(sections sections.f90)
weft_fortran_test(profiled profiled.f90)
weft_fortran_test(attributes attributes.f90 in_c.c)

# No program uses all of mpif.h's constants, and its common blocks are obsolescent.
set_source_files_properties(header.f module.f90 PROPERTIES
  COMPILE_OPTIONS "-std=gnu;-Wno-unused-parameter")
# It passes an array of assumed size on purpose.
set_source_files_properties(sections.f90 PROPERTIES COMPILE_OPTIONS -Wno-surprising)
