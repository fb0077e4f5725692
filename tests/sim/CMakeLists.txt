# The layers from dispatch up and the fabric's data path, unchanged, in a library whose data the
# simulator swaps per rank.
if(WEFT_SANITIZE MATCHES thread)
  return()
endif()

include(../simnet/sources.cmake)
weft_sources_of(layers ${weft_core_folders})
# seams.c stands in for the clock and the progress threads. The kernels keep no state, so the
# library's own objects serve.
list(FILTER layers EXCLUDE REGEX "/(clock|progress_thread|kernels_[a-z0-9]*)\\.c$")
set(makers ${layers})
list(FILTER makers INCLUDE REGEX "/src/(rma/[a-z_/]*|group/[a-z_]*|team/create|collective/node/(pool|hierarchy))\\.c$")
set_source_files_properties(${makers} PROPERTIES
  COMPILE_DEFINITIONS "malloc=failing_malloc;calloc=failing_calloc"
  COMPILE_OPTIONS "-include;${CMAKE_CURRENT_SOURCE_DIR}/preempt.h")

add_library(sim_rank SHARED ${layers} ${data_path} ${PROJECT_SOURCE_DIR}/src/spmd/layers.c
  ${PROJECT_SOURCE_DIR}/src/spmd/quiesce.c rank.c seams.c steps.c order.c attachments.c phases.c)
set(kernels "$<FILTER:$<TARGET_OBJECTS:weft_objects>,INCLUDE,/kernels_[a-z0-9]*\\.c>")
target_link_libraries(sim_rank PRIVATE weft_private ${kernels} m)
add_dependencies(sim_rank weft_objects)
# A simulated rank has one thread, and its thread-local data must be swapped with the rest.
target_compile_definitions(sim_rank PRIVATE _Thread_local=)
target_compile_options(sim_rank PRIVATE -O1 -UNDEBUG)
target_link_options(sim_rank PRIVATE LINKER:-z,now,-z,norelro)
set_target_properties(sim_rank PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin
                                          EXPORT_COMPILE_COMMANDS OFF)

# Only so that the linter finds how the simulator's own files are compiled.
add_library(sim_rank_sources OBJECT EXCLUDE_FROM_ALL rank.c seams.c steps.c order.c attachments.c phases.c)
target_link_libraries(sim_rank_sources PRIVATE weft_private)

add_executable(simulate main.c scheduler.c transport.c registrations.c segments.c ${simulated_network})
target_link_libraries(simulate PRIVATE weft_private sim_rank)
set_target_properties(simulate PROPERTIES ENABLE_EXPORTS ON C_VISIBILITY_PRESET default)
foreach(target sim_rank sim_rank_sources simulate)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_include_directories(${target} SYSTEM PRIVATE ${FABRIC_INCLUDE_DIRS})
endforeach()

weft_test(sim.small COMMAND simulate --seed 1 --schedules 400 LABELS sim)
weft_test(sim.wide COMMAND simulate --seed 1 --schedules 2 --ranks 100 LABELS sim)
weft_test(sim.replay COMMAND sh -c [[
  cd "$TEST_BIN" && a=$(./simulate --seed 7 --schedules 5) && b=$(./simulate --seed 7 --schedules 5) &&
  c=$(./simulate --seed 8 --schedules 5) && test "$a" = "$b" && test "$a" != "$c"]] LABELS sim)
