add_library(mpi_check STATIC check.c)
target_include_directories(mpi_check PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(mpi_check PUBLIC weft_mpi)

# weft_mpi_program(NAME source...): a program that uses mpi.h and mpi/check.h.
function(weft_mpi_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE mpi_check Threads::Threads)
endfunction()

add_library(mpi_check_standard STATIC check.c)
target_include_directories(mpi_check_standard PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(mpi_check_standard PUBLIC weft_mpi_abi)

# weft_mpi_programs(NAME source...): that, and NAME_standard for the standard binary interface.
function(weft_mpi_programs name)
  weft_mpi_program(${name} ${ARGN})
  add_executable(${name}_standard ${ARGN})
  target_link_libraries(${name}_standard PRIVATE mpi_check_standard Threads::Threads)
  set_target_properties(${name}_standard mpi_check_standard PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

weft_mpi_programs(mpi_cases main.c objects.c communicators.c datatypes.c windows.c onesided.c
                  topologies.c forms.c)
weft_rank_test(mpi.cases PROGRAM mpi_cases)
weft_rank_test(mpi.cases_standard PROGRAM mpi_cases_standard IN mixed)

weft_mpi_program(mpi_sessions sessions.c)
weft_rank_test(mpi.sessions PROGRAM mpi_sessions RANKS 3 IN node mixed)
weft_rank_test(mpi.sessions_with_world PROGRAM mpi_sessions RANKS 3 ARGS with_world IN mixed)

weft_mpi_program(mpi_session_endings session_endings.c)
foreach(scenario world_last session_last freed_sends)
  weft_rank_test(mpi.${scenario} PROGRAM mpi_session_endings RANKS 2 ARGS ${scenario} IN node)
endforeach()

weft_mpi_program(mpi_progress progress.c)
weft_rank_test(mpi.progress PROGRAM mpi_progress RANKS 2 IN node fabric)

weft_mpi_program(mpi_threaded_requests threaded_requests.c)
weft_rank_test(mpi.threaded_requests PROGRAM mpi_threaded_requests RANKS 3 IN node mixed
               LABELS threads)

weft_mpi_program(mpi_threads threads.c)
weft_rank_test(mpi.threads PROGRAM mpi_threads RANKS 2 IN node fabric LABELS threads)

weft_mpi_program(mpi_lifetime lifetime.c)
weft_rank_test(mpi.weft_first PROGRAM mpi_lifetime RANKS 2 ARGS weft_first IN node)
weft_rank_test(mpi.mpi_first PROGRAM mpi_lifetime RANKS 2 ARGS mpi_first IN node fabric)
weft_rank_test(mpi.forked PROGRAM mpi_lifetime RANKS 2 ARGS forked IN node)
weft_rank_test(mpi.left_polled PROGRAM mpi_lifetime RANKS 2 ARGS left_polled IN node)
# The collective's memory is never freed.
weft_rank_test(mpi.left_pending PROGRAM mpi_lifetime RANKS 2 ARGS left_pending IN node fabric
               ENV ASAN_OPTIONS=detect_leaks=0)
weft_rank_test(mpi.left_forming PROGRAM mpi_lifetime RANKS 2 ARGS left_forming IN node
               ENV ASAN_OPTIONS=detect_leaks=0)

weft_mpi_program(mpi_outside outside.c)
weft_rank_test(mpi.outside PROGRAM mpi_outside RANKS 1 IN node LABELS threads)

weft_mpi_programs(mpi_hardware hardware.c ../support/machine.c)
weft_rank_test(mpi.hardware PROGRAM mpi_hardware RANKS 8 IN node mixed)
weft_rank_test(mpi.hardware_standard PROGRAM mpi_hardware_standard RANKS 8 IN node)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(library TEST_MPI_LIBRARY=${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}/weft/libmpi.so.12
    TEST_MPI_HEADERS=${PROJECT_BINARY_DIR}/include)
weft_test(mpi.endings COMMAND ${here}/endings.sh)
weft_test(mpi.exports COMMAND python3 ${here}/test_interface.py Exports ENV ${library})
weft_test(mpi.findmpi COMMAND ${here}/builds.sh findmpi)

# These need what .ci/stages/mpi installs.
weft_test(mpi.abi COMMAND python3 ${here}/test_interface.py Mpich4 Mpich5 Standard
          ENV ${library} LABELS rig mpi)
weft_test(mpi.mpich_binary COMMAND ${here}/builds.sh mpich LABELS rig mpi)
foreach(nodes 1 2)
  weft_test(mpi.mpi4py.${nodes} COMMAND ${here}/mpi4py.sh ${nodes} LABELS rig mpi)
  weft_test(mpi.coarrays.${nodes} COMMAND ${here}/coarrays.sh ${nodes} LABELS rig mpi SECONDS 1800)
endforeach()

add_subdirectory(messages)
add_subdirectory(fortran)
add_subdirectory(growth)
add_subdirectory(tool)
add_subdirectory(io)
add_subdirectory(process)
add_subdirectory(applications)
