# How tests are declared. A test that exits with 77 is reported as skipped. Tests labelled "rig"
# need more than the build's own packages, or much time, and are left to CI.
set(WEFT_TEST_SECONDS 120 CACHE STRING "Time limit of one test")

add_library(test_support STATIC support/ranks.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/include)

# weft_test(NAME COMMAND word... [ENV NAME=VALUE...] [LABELS label...] [SECONDS limit])
# The command finds the tools on its PATH, and the test programs in $TEST_BIN.
function(weft_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "SECONDS" "COMMAND;ENV;LABELS")
  if(NOT arg_SECONDS)
    set(arg_SECONDS ${WEFT_TEST_SECONDS})
  endif()
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  list(APPEND arg_ENV PATH=${PROJECT_BINARY_DIR}/bin:$ENV{PATH} TEST_BUILD=${PROJECT_BINARY_DIR}
       TEST_BIN=${PROJECT_BINARY_DIR}/tests/bin TEST_SOURCE=${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT ${arg_SECONDS} SKIP_RETURN_CODE 77 ENVIRONMENT "${arg_ENV}" LABELS "${arg_LABELS}")
endfunction()

# weft_unit_test(NAME source...): a cmocka program that sees the library's insides.
function(weft_unit_test name)
  add_executable(unit_${name} ${ARGN})
  target_include_directories(unit_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(unit_${name} PRIVATE weft_private weft_static PkgConfig::CMOCKA)
  weft_test(unit.${name} COMMAND unit_${name} LABELS unit)
endfunction()

# weft_rank_program(NAME source...): a program that uses weft.h and support/ranks.h.
function(weft_rank_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support weft Threads::Threads m)
endfunction()

# weft_rank_test(NAME PROGRAM target [RANKS 4] [ARGS ...] [IN arrangement...] [ENV ...] [LABELS ...])
# Runs the program on one node, on one node through the queues, over the fabric alone, and on two
# nodes. Each test is labelled "ranks" and with its arrangement.
function(weft_rank_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PROGRAM;RANKS;SECONDS" "ARGS;IN;ENV;LABELS")
  if(NOT arg_RANKS)
    set(arg_RANKS 4)
  endif()
  if(NOT arg_IN)
    set(arg_IN node queues fabric mixed)
  endif()
  set(queues_env WEFT_SHM_DIRECT=no)
  set(fabric_flags --virtual-nodes ${arg_RANKS})
  set(mixed_flags --virtual-nodes 2)
  foreach(in ${arg_IN})
    weft_test(${name}.${in}
      COMMAND ${PROJECT_BINARY_DIR}/bin/weftrun -n ${arg_RANKS} ${${in}_flags}
              $<TARGET_FILE:${arg_PROGRAM}> ${arg_ARGS}
      ENV ${${in}_env} ${arg_ENV} LABELS ranks ${in} ${arg_LABELS} SECONDS ${arg_SECONDS})
  endforeach()
endfunction()
