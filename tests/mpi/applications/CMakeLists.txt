# Packaged programs that were built for MPICH. They need what .ci/stages/mpi installs.
foreach(nodes 1 2)
  foreach(package h5py netcdf4 petsc4py)
    weft_test(mpi.applications.${package}.${nodes}
              COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python.sh ${nodes} on_${package} LABELS rig mpi)
  endforeach()
  weft_test(mpi.applications.scalapack.${nodes}
            COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scalapack.sh ${nodes} LABELS rig mpi)
endforeach()
