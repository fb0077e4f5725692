# A sanitized library cannot be loaded by the plain programs that these tests build.
if(WEFT_SANITIZE)
  return()
endif()

set(test python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_loading.py)
set(home TEST_MPI_HOME=${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft)
weft_test(loader.mocks COMMAND ${test} Mocks ENV ${home})
# This needs what .ci/stages/mpi installs.
weft_test(loader.packages COMMAND ${test} Packages ENV ${home} LABELS rig mpi)
