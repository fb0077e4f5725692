# The libraries, the headers, and the files by which other builds find them. No installed file
# names the prefix, so it can be moved. Each tool has its own rule.
include(CMakePackageConfigHelpers)

install(TARGETS weft weft_static EXPORT Weft)
install(DIRECTORY include/ TYPE INCLUDE)
install(DIRECTORY docs/ TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Weft)
install(EXPORT Weft NAMESPACE Weft:: FILE WeftTargets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(package/WeftConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/WeftConfig.cmake ${PROJECT_BINARY_DIR}/package/WeftConfigVersion.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN HWLOC_LDFLAGS " " hwloc_flags)
foreach(package weft weft-mpi)
  configure_file(cmake/${package}.pc.in package/${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  include(cmake/Package.cmake)
endif()
