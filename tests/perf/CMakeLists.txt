weft_unit_test(perf unit.c)
target_link_libraries(unit_perf PRIVATE perf_core)

# weft-perf over a library that spoils data.
add_executable(weft-perf-spoiled ${PROJECT_SOURCE_DIR}/perf/main.c spoiled.c)
target_link_libraries(weft-perf-spoiled PRIVATE perf_core)
foreach(call put get accumulate am_send send gather scatter alltoall reduce allreduce_start
             collective_run collective_prepare)
  target_link_options(weft-perf-spoiled PRIVATE LINKER:--wrap=weft_${call})
endforeach()

add_library(spy MODULE spy.c)
set_target_properties(spy PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

set(script python3 ${CMAKE_CURRENT_SOURCE_DIR}/commands.py)
foreach(group Measuring Refusing Tuning Growth Peers)
  string(TOLOWER ${group} name)
  weft_test(perf.${name} COMMAND ${script} ${group} SECONDS 300)
endforeach()
if(JANSSON_FOUND)
  weft_test(perf.saved COMMAND ${script} SavedRuns)
endif()
weft_test(perf.hosts COMMAND ${script} Hosts)

weft_rank_test(perf.all PROGRAM weft-perf IN mixed SECONDS 600
               ARGS all --sizes 3,16 --time 100us --no-floor)
