# What `weftrun --mpi` preloads into every process of a job; docs/architecture.md has the design.
function(add_loader_library name)
  add_library(${name} SHARED ${ARGN})
  set_target_properties(${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/weft INSTALL_RPATH "$ORIGIN")
  # Shells load these too, and have no sanitizer's runtime.
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all LINKER:--no-as-needed,--enable-new-dtags)
  install(TARGETS ${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/weft)
endfunction()

add_loader_library(weft_restart restart.c folder.c)
target_link_options(weft_restart PRIVATE LINKER:-z,initfirst)
target_link_libraries(weft_restart PRIVATE ${CMAKE_DL_LIBS})

add_loader_library(weft_preload preload.c folder.c)
target_link_libraries(weft_preload PRIVATE weft_restart ${CMAKE_DL_LIBS})
add_dependencies(weftrun weft_preload)

add_loader_library(weft_as_mpich as_mpich.c)
set_target_properties(weft_as_mpich PROPERTIES NO_SONAME ON)
target_link_options(weft_as_mpich PRIVATE LINKER:-soname,libmpich.so.12)
target_link_libraries(weft_as_mpich PRIVATE weft_mpi)
