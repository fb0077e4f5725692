add_library(mpi_check STATIC check.c)
target_include_directories(mpi_check PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(mpi_check PUBLIC weft_mpi)

# weft_mpi_program(NAME source...): a program that uses mpi.h and mpi/check.h.
function(weft_mpi_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE mpi_check Threads::Threads)
endfunction()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/messages/CMakeLists.txt)
  add_subdirectory(messages)
endif()
