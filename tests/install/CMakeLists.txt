# A sanitized library cannot be loaded by the plain programs that these tests build.
if(WEFT_SANITIZE)
  return()
endif()

weft_test(install.packages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packages)
weft_test(install.weftcc COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/weftcc)
weft_test(install.prefix COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prefix SECONDS 300)
weft_test(install.mpi_home COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi-home wrappers)
# This needs what .ci/stages/mpi installs.
weft_test(install.mpi_builds COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi-home builds LABELS rig mpi SECONDS 300)
foreach(name deb archive fetch)
  weft_test(install.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name} LABELS rig packaging SECONDS 600)
endforeach()
set_tests_properties(install.prefix install.deb install.mpi_home install.mpi_builds
                     PROPERTIES RESOURCE_LOCK install_manifest)
