add_library(strict_fabric MODULE strict/library.c strict/poses.c strict/domain.c strict/region.c
            strict/queue.c strict/endpoint.c strict/operation.c)
target_link_libraries(strict_fabric PRIVATE weft_private ${CMAKE_DL_LIBS})
target_include_directories(strict_fabric SYSTEM PRIVATE ${FABRIC_INCLUDE_DIRS})
target_link_options(strict_fabric PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/strict/strict.map)
set_target_properties(strict_fabric PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

foreach(program misuse cache device limits)
  add_executable(providers_${program} ${program}.c rails.c)
  target_link_libraries(providers_${program} PRIVATE weft_private weft_static)
  target_include_directories(providers_${program} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_include_directories(providers_${program} SYSTEM PRIVATE ${FABRIC_INCLUDE_DIRS})
endforeach()
target_sources(providers_cache PRIVATE device_calls.c)
set_target_properties(providers_cache PROPERTIES ENABLE_EXPORTS ON)
weft_rank_program(providers_job job.c)
target_include_directories(providers_job PRIVATE ${PROJECT_SOURCE_DIR})

foreach(pose verbs cxi)
  weft_test(providers.cache.${pose}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/as ${pose} $<TARGET_FILE:providers_cache>)
endforeach()

foreach(case rules liberties rows chosen_unasked without_descriptor limits cache_in_a_job
        cache_off infiniband)
  weft_test(providers.${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/providers.sh ${case})
endforeach()
