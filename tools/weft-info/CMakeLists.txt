add_executable(weft-info main.c machine.c routes.c settings.c)
target_link_libraries(weft-info PRIVATE weft_private weft_static PkgConfig::HWLOC)
install(TARGETS weft-info)
install(FILES weft-info.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
