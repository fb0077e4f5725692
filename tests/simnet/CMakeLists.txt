# The fabric's data path, unchanged but with its assertions, on a simulated provider and clock.
include(sources.cmake)
weft_sources_of(base src/base)
list(FILTER base EXCLUDE REGEX "/(clock|bulk_stores)\\.c$")
add_library(simnet_data_path OBJECT ${data_path} ${base})
set_target_properties(simnet_data_path PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(simnet_data_path PRIVATE -O1 -UNDEBUG)

add_executable(simulate_network main.c traffic.c ${simulated_network})
target_include_directories(simulate_network PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(simulate_network PRIVATE simnet_data_path Threads::Threads m)
foreach(target simnet_data_path simulate_network)
  target_link_libraries(${target} PRIVATE weft_private)
  target_include_directories(${target} SYSTEM PRIVATE ${FABRIC_INCLUDE_DIRS})
endforeach()

weft_test(sim.network COMMAND simulate_network 1 3000 LABELS sim)
# In these the last frame's rail is dead, and another has to connect first.
weft_test(sim.network_rare LABELS sim COMMAND sh -ec [[
  for seed in 17936 39238 45422 71443
  do "$TEST_BIN/simulate_network" $seed 1
  done]])
