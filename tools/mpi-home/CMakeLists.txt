# Gives lib/weft the shape of an MPI installation, out of links to Weft's own tools and folders.
# Nothing in it is on a default search path, so it shadows the system's MPI only for those who ask.
set(compilers mpicc mpicxx mpic++ mpiCC mpifort mpif90 mpif77 mpicc_abi mpicxx_abi)
set(launchers mpiexec mpirun)

# Makes the link HOME/NAME to TARGET in the folder STAGE, which stands for HOME.
function(link_in_home stage home name target)
  get_filename_component(folder ${name} DIRECTORY)
  file(RELATIVE_PATH relative ${home}/${folder} ${target})
  file(MAKE_DIRECTORY ${stage}/${folder})
  file(CREATE_LINK ${relative} ${stage}/${name} SYMBOLIC)
endfunction()

function(make_home stage home bin include)
  foreach(name ${compilers})
    link_in_home(${stage} ${home} bin/${name} ${bin}/weftcc)
  endforeach()
  foreach(name ${launchers})
    link_in_home(${stage} ${home} bin/${name} ${bin}/weftrun)
  endforeach()
  # For configure scripts that take --with-mpi=HOME and run no wrapper.
  link_in_home(${stage} ${home} include ${include}/weft-mpi)
  file(CREATE_LINK . ${stage}/lib SYMBOLIC)

  # Meson before 1.6 asks pkg-config for Open MPI's names before it looks for a wrapper.
  foreach(language c cxx fort)
    set(libraries -lmpi)
    if(language STREQUAL fort)
      set(libraries "-lweft_mpifort -lmpi")
    endif()
    foreach(name mpi ompi)
      configure_file(mpi.pc.in ${stage}/pkgconfig/${name}-${language}.pc @ONLY)
    endforeach()
  endforeach()
endfunction()

set(built ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft)
make_home(${built} ${built} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${PROJECT_BINARY_DIR}/include)

set(stage ${CMAKE_CURRENT_BINARY_DIR}/home)
set(home ${CMAKE_INSTALL_FULL_LIBDIR}/weft)
make_home(${stage} ${home} ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
# man looks here for the pages of programs in HOME/bin.
foreach(name ${compilers})
  link_in_home(${stage} ${home} share/man/man1/${name}.1 ${CMAKE_INSTALL_FULL_MANDIR}/man1/weftcc.1)
endforeach()
foreach(name ${launchers})
  link_in_home(${stage} ${home} share/man/man1/${name}.1 ${CMAKE_INSTALL_FULL_MANDIR}/man1/weftrun.1)
endforeach()
install(DIRECTORY ${stage}/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/weft)

set(modules ${CMAKE_INSTALL_FULL_DATADIR}/modulefiles/weft)
foreach(folder BINDIR LIBDIR MANDIR)
  file(RELATIVE_PATH module_to_${folder} ${modules} ${CMAKE_INSTALL_FULL_${folder}})
endforeach()
configure_file(modulefile.in modulefile @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/modulefile RENAME ${PROJECT_VERSION}
        DESTINATION ${CMAKE_INSTALL_DATADIR}/modulefiles/weft)
