if(WEFT_SANITIZE)
  set(sanitize -fsanitize=${WEFT_SANITIZE})
endif()

function(configure_weftcc output bin include lib)
  file(RELATIVE_PATH bin_to_include ${bin} ${include})
  file(RELATIVE_PATH bin_to_lib ${bin} ${lib})
  configure_file(weftcc.in ${output} @ONLY)
endfunction()

configure_weftcc(${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/weftcc ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
                 ${PROJECT_BINARY_DIR}/include ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
configure_weftcc(${CMAKE_CURRENT_BINARY_DIR}/weftcc ${CMAKE_INSTALL_FULL_BINDIR}
                 ${CMAKE_INSTALL_FULL_INCLUDEDIR} ${CMAKE_INSTALL_FULL_LIBDIR})

install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/weftcc TYPE BIN)
install(FILES weftcc.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
