weft_unit_test(boot boot.c)
target_link_libraries(unit_boot PRIVATE PkgConfig::HWLOC)
target_compile_definitions(unit_boot PRIVATE
  TWO_ADAPTERS="${CMAKE_CURRENT_SOURCE_DIR}/two_adapters.xml")

add_executable(boot_discover discover.c)
target_link_libraries(boot_discover PRIVATE weft_private weft_static PkgConfig::HWLOC)
weft_test(boot.plugins COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_plugins.py)

weft_rank_program(boot_hardware hardware.c ../support/machine.c)
weft_test(boot.hardware COMMAND boot_hardware LABELS unit)

foreach(case two_subnets one_subnet two_addresses dead_rail)
  weft_test(rails.${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rails.sh ${case} LABELS networks)
endforeach()
