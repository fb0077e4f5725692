weft_unit_test(boot boot.c)
target_link_libraries(unit_boot PRIVATE PkgConfig::HWLOC)
target_compile_definitions(unit_boot PRIVATE
  TWO_ADAPTERS="${CMAKE_CURRENT_SOURCE_DIR}/two_adapters.xml")
