# Each target is one function of bytes. An ordinary build replays the corpus through it; with
# WEFT_FUZZ, which ./run sets, it is linked with libFuzzer and with only the sources under test.
option(WEFT_FUZZ "Link the fuzz targets with libFuzzer (needs Clang)" OFF)
mark_as_advanced(WEFT_FUZZ)

if(WEFT_FUZZ)
  set(patterns src/spmd/exit_protocol src/spmd/layers src/boot/boot src/boot/pmi* fabric/order)
  foreach(part buffer hostfile hosts mapping message plan pmi_server program slurm text)
    list(APPEND patterns tools/weftrun/${part})
  endforeach()
  list(TRANSFORM patterns REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.c")
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  weft_sources_of(core ${weft_core_folders})
  add_library(fuzz_driver STATIC ${sources} ${core})
  target_link_libraries(fuzz_driver PUBLIC weft_private Threads::Threads m)
  target_compile_options(fuzz_driver PUBLIC -fsanitize=fuzzer-no-link)
  target_link_options(fuzz_driver PUBLIC -fsanitize=fuzzer)
else()
  add_library(fuzz_driver STATIC replay.c)
  target_link_libraries(fuzz_driver PUBLIC weftrun_parts)
endif()

function(fuzz_target name)
  add_executable(fuzz_${name} ${name}.c ${ARGN})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_driver)
  if(NOT WEFT_FUZZ)
    weft_test(fuzz.${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name}.hex
              LABELS unit)
  endif()
endfunction()

weft_unit_test(malformed malformed.c rank.c wire.c)

fuzz_target(frames rank.c wire.c)
foreach(name fabric_header layouts pmi_rank pmi_server launcher_messages hosts settings)
  fuzz_target(${name})
endforeach()
