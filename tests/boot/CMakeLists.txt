weft_unit_test(boot boot.c)
target_link_libraries(unit_boot PRIVATE PkgConfig::HWLOC)
target_compile_definitions(unit_boot PRIVATE
  TWO_ADAPTERS="${CMAKE_CURRENT_SOURCE_DIR}/two_adapters.xml")

weft_unit_test(boot_scale scale.c)
target_include_directories(unit_boot_scale SYSTEM PRIVATE ${FABRIC_INCLUDE_DIRS})

add_executable(boot_exchange exchange.c)
target_link_libraries(boot_exchange PRIVATE weft_private weft_static)

add_executable(boot_discover discover.c)
target_link_libraries(boot_discover PRIVATE weft_private weft_static PkgConfig::HWLOC)
weft_test(boot.plugins COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_plugins.py)

weft_rank_program(boot_hardware hardware.c ../support/machine.c)
weft_test(boot.hardware COMMAND boot_hardware LABELS unit)

add_library(broken_verbs MODULE broken_verbs.c)
target_link_libraries(broken_verbs PRIVATE weft_private ${CMAKE_DL_LIBS})
target_include_directories(broken_verbs SYSTEM PRIVATE ${FABRIC_INCLUDE_DIRS})
target_link_options(broken_verbs PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/tests/providers/strict/strict.map)
set_target_properties(broken_verbs PROPERTIES C_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

foreach(case two_subnets one_subnet two_addresses nearer dead_rail broken_verbs)
  weft_test(rails.${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rails.sh ${case} LABELS networks)
endforeach()
